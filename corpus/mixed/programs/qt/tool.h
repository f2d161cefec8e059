// What the Qt application shares with its plugins.
#pragma once

#include <QObject>
#include <QVector>
#include <functional>

struct Command {
  QString name;
  int (*run)(int);
};
Q_DECLARE_TYPEINFO(Command, Q_MOVABLE_TYPE);

class Tool {
public:
  virtual ~Tool() = default;
  virtual QVector<Command> commands() const = 0;
  virtual std::function<int(int)> twice(std::function<int(int)> step) const = 0;
};
Q_DECLARE_INTERFACE(Tool, "corpus.Tool")

class Sender : public QObject {
  Q_OBJECT
signals:
  void number(int value);
  void job(std::function<void()> work);
};
