// A plugin that hands callbacks to the application, and takes one from it.
#include "plugin.h"

QVector<Command> Plugin::commands() const {
  return {{"square", [](int value) { return value * value; }},
          {"halve", [](int value) { return value / 2; }}};
}

std::function<int(int)> Plugin::twice(std::function<int(int)> step) const {
  return [step](int value) { return step(step(value)); };
}
