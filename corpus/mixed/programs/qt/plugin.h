#pragma once

#include "tool.h"

class Plugin : public QObject, public Tool {
  Q_OBJECT
  Q_PLUGIN_METADATA(IID "corpus.Tool")
  Q_INTERFACES(Tool)
public:
  QVector<Command> commands() const override;
  std::function<int(int)> twice(std::function<int(int)> step) const override;
};
