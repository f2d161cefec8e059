// Leans on the C++ library as an application does: streams, containers,
// std::function, virtual bases, exceptions, threads and coroutines.

#include <algorithm>
#include <coroutine>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

namespace {

template <typename T> class Generator {
public:
  struct promise_type {
    std::optional<T> value;
    std::exception_ptr error;

    Generator get_return_object() {
      return Generator(Handle::from_promise(*this));
    }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(T next) {
      value = std::move(next);
      return {};
    }
    void return_void() { value.reset(); }
    void unhandled_exception() { error = std::current_exception(); }
  };
  using Handle = std::coroutine_handle<promise_type>;

  explicit Generator(Handle handle) : handle(handle) {}
  Generator(const Generator &) = delete;
  ~Generator() { handle.destroy(); }

  std::optional<T> next() {
    handle.resume();
    if (handle.promise().error)
      std::rethrow_exception(handle.promise().error);
    return handle.promise().value;
  }

private:
  Handle handle;
};

using Token = std::variant<long, std::string>;

Generator<Token> tokenize(std::string text) {
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (std::isdigit(word.front()))
      co_yield std::stol(word);
    else
      co_yield word;
  }
}

struct Named {
  virtual ~Named() = default;
  virtual std::string name() const = 0;
};

struct Machine : virtual Named {
  virtual long run(const std::string &program) = 0;
};

class Calculator : public Machine {
public:
  std::string name() const override { return "calculator"; }

  long run(const std::string &program) override {
    stack.clear();
    auto tokens = tokenize(program);
    while (auto token = tokens.next())
      std::visit([this](const auto &value) { apply(value); }, *token);
    std::ranges::sort(stack);
    return stack.at(0);
  }

private:
  void apply(long number) { stack.push_back(number); }

  void apply(const std::string &word) {
    if (stack.size() < 2)
      throw std::runtime_error("too few operands for " + word);
    const long right = stack.back();
    stack.pop_back();
    stack.back() = operators.at(word)(stack.back(), right);
  }

  std::vector<long> stack;
  std::map<std::string, std::function<long(long, long)>> operators = {
      {"+", std::plus<>()}, {"*", std::multiplies<>()}};
};

void print_results(const std::shared_ptr<Named> &named) {
  auto &machine = dynamic_cast<Machine &>(*named);
  for (const char *program : {"2 4 + 7 *", "1 +", "99999999999999999999"}) {
    try {
      const long result = machine.run(program);
      std::cout << machine.name() << ": " << result << '\n';
    } catch (const std::logic_error &) {
      std::cout << "out of range\n";
    } catch (const std::exception &error) {
      std::cout << error.what() << '\n';
    }
  }
}

} // namespace

int main() {
  std::thread(print_results, std::make_shared<Calculator>()).join();
}
