#include "pointers/Marker.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace hauberk::pointers;

static constexpr StringLiteral Prefix = "hauberk.marker.";
/// Ends each field. No name or type has it.
static constexpr char Separator = '\x1f';

template <typename S, typename Numbers, typename Strings>
static void forEachField(S &Fields, Numbers Number, Strings String) {
  for (auto *Field : {&Fields.Offset, &Fields.Site, &Fields.Size,
                      &Fields.OwnLabel, &Fields.Relaxed, &Fields.Nested})
    Number(*Field);
  for (auto *Field :
       {&Fields.Text.Subject, &Fields.Text.Allowance, &Fields.Text.Type})
    String(*Field);
}

std::string Marker::encode() const {
  std::string Text = Prefix.str() + static_cast<char>(Operation);
  auto Add = [&](const std::string &Field) { Text += Field + Separator; };
  for (const Slot &S : Slots)
    forEachField(S, [&](uint64_t Number) { Add(utostr(Number)); }, Add);
  return Text;
}

bool Marker::isEncoded(StringRef Text) { return Text.starts_with(Prefix); }

std::optional<Marker> Marker::decode(StringRef Text) {
  if (!Text.consume_front(Prefix) || Text.empty())
    return std::nullopt;
  Marker Result{static_cast<Op>(Text.front()), {}};
  auto Next = [&] {
    auto [Field, Rest] = Text.split(Separator);
    Text = Rest;
    return Field;
  };
  for (Text = Text.drop_front(); !Text.empty();)
    forEachField(
        Result.Slots.emplace_back(),
        [&](uint64_t &Number) { Next().getAsInteger(10, Number); },
        [&](std::string &String) { String = Next(); });
  return Result;
}
