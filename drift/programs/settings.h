// Settings that take one cause of variation out of a whole program, and that its user can apply too.
#pragma once

#include "causes/search.h"
#include "drift/programs/injector.h"

namespace lastbit::drift {

enum class ProgramSetting : std::uint8_t { pytorch, xla, streams_in_turn, hash_seed, seeds, clock };

const Setting& setting_of(ProgramSetting setting);

// Those that bear on the host's own code. None unless the command runs Python.
std::vector<ProgramSetting> host_settings_for(const Command& command);

struct SettingsTrial {
  Program program;
  // If given, runs are recorded, and judged by what the host receives. Otherwise they are judged by their
  // output.
  const Injector* injector = nullptr;
  unsigned runs = 2;           // So many must agree.
  Seconds duration{};          // Of a plain run.
  bool varies_surely = false;  // Its cause is known, so it need not be seen to vary again.
};

struct SettingsOutcome {
  std::map<ProgramSetting, Cause> needed;  // Those without which it varies, if together they make it agree.
  bool still_varies = false;
  std::string trouble;  // If the program failed under them.
};

SettingsOutcome try_settings(const SettingsTrial& trial, const std::vector<ProgramSetting>& settings);

}  // namespace lastbit::drift
