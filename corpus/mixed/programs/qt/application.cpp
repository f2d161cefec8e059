// Usage: application PLUGIN
// Containers of callbacks, signals, subclasses, threads and a plugin, on
// Debian's Qt.
#include "tool.h"

#include <QAbstractListModel>
#include <QApplication>
#include <QListView>
#include <QPluginLoader>
#include <QSharedPointer>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>
#include <QThread>
#include <QThreadPool>
#include <QTimer>
#include <cstdio>

using Step = int (*)(int);
struct Setting {
  Step step;
};
Q_DECLARE_TYPEINFO(Setting, Q_PRIMITIVE_TYPE);
Q_DECLARE_METATYPE(Setting)
Q_DECLARE_METATYPE(std::function<void()>)

namespace {

void show(const QString &what, int value) {
  std::printf("%s: %d\n", qPrintable(what), value);
}

int increment(int value) { return value + 1; }
int triple(int value) { return value * 3 % 1009; }

struct Counter : QObject {
  int total = 0;
  void add(int value) { total += value; }
  virtual void subtract(int value) { total -= value; }
};

// Grows, shifts, shares and detaches a container, and then calls what it holds.
template <class Container, class Call>
void churn(const char *name, const typename Container::value_type &first,
           const typename Container::value_type &second, Call call) {
  Container container;
  for (int i = 0; i < 300; i++) {
    container.append(first);
    container.prepend(second);
    container.insert(i, first);
  }
  Container copy = container;
  copy.erase(copy.begin() + 5, copy.begin() + 50);
  int value = 0;
  for (const auto &element : copy + container)
    value = call(element, value);
  show(name, value);
}

void containers() {
  auto call = [](const auto &step, int value) { return step(value); };
  churn<QList<Step>>("QList", increment, triple, call);
  churn<QVector<long (*)(long)>>(
      "QVector", labs, [](long it) { return it - 7; },
      [](auto step, int value) { return int(step(value)); });
  churn<QVector<std::function<int(int)>>>(
      "std::function", increment, [by = 5](int it) { return it + by; }, call);
  Counter counter;
  churn<QVector<void (Counter::*)(int)>>(
      "members", &Counter::add, &Counter::subtract, [&](auto member, int) {
        (counter.*member)(3);
        return counter.total;
      });
  churn<QVariantList>("QVariant", QVariant::fromValue(Setting{increment}),
                      QVariant::fromValue(Setting{triple}),
                      [](const QVariant &it, int value) {
                        return it.value<Setting>().step(value);
                      });

  QHash<int, Step> hash;
  for (int i = 0; i < 300; i++)
    hash[i] = i % 2 ? increment : triple;
  show("QHash", hash.take(7)(5) + hash.value(8)(5));

  QSharedPointer<int> shared(
      new int(9), +[](int *it) {
        show("deleter", *it);
        delete it;
      });
}

void signalsAndThreads() {
  Sender sender;
  Counter counter;
  QObject::connect(&sender, &Sender::number, &counter, &Counter::add);
  QObject::connect(&sender, &Sender::number, &counter, &Counter::subtract,
                   Qt::QueuedConnection);
  QObject::connect(&sender, &Sender::number,
                   [](int value) { show("lambda", value); });
  emit sender.number(5);
  QObject::disconnect(&sender, &Sender::number, &counter, &Counter::add);
  emit sender.number(2);
  QCoreApplication::processEvents();
  show("slots", counter.total);

  qRegisterMetaType<std::function<void()>>();
  QThread thread;
  QObject worker;
  worker.moveToThread(&thread);
  QObject::connect(&sender, &Sender::job, &worker,
                   [](const std::function<void()> &work) { work(); });
  thread.start();
  emit sender.job([&] {
    show("on the thread", QThread::currentThread() == &thread);
    thread.quit();
  });
  thread.wait();

  QAtomicInt sum;
  QThreadPool pool;
  for (int i = 0; i < 100; i++)
    pool.start([&sum, i] { sum += i; });
  pool.waitForDone();
  show("pool", sum);
}

struct Numbers : QAbstractListModel {
  int rowCount(const QModelIndex &) const override { return 50; }
  QVariant data(const QModelIndex &index, int role) const override {
    return role == Qt::DisplayRole ? triple(index.row() * 100) : QVariant();
  }
};

struct Odd : QSortFilterProxyModel {
  bool filterAcceptsRow(int row, const QModelIndex &) const override {
    return row % 2;
  }
};

struct Delegate : QStyledItemDelegate {
  void paint(QPainter *painter, const QStyleOptionViewItem &option,
             const QModelIndex &index) const override {
    QStyledItemDelegate::paint(painter, option, index);
    QTimer::singleShot(0, qApp, &QCoreApplication::quit);
  }
};

void widgets() {
  Numbers numbers;
  Odd odd;
  odd.setSourceModel(&numbers);
  odd.sort(0, Qt::DescendingOrder);
  Delegate delegate;
  QListView view;
  view.setModel(&odd);
  view.setItemDelegate(&delegate);
  view.show();
  QApplication::exec();
  show("first row", view.model()->index(0, 0).data().toInt());
}

void plugin(const char *path) {
  QPluginLoader loader(path);
  auto *tool = qobject_cast<Tool *>(loader.instance());
  if (!tool)
    qFatal("%s", qPrintable(loader.errorString()));
  QVector<Command> commands = tool->commands();
  commands.prepend({"increment", increment});
  for (const Command &command : commands)
    show(command.name, tool->twice(command.run)(12));
}

} // namespace

int main(int argc, char **argv) {
  QApplication application(argc, argv);
  containers();
  signalsAndThreads();
  widgets();
  plugin(argv[1]);
}
