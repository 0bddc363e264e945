// Runs a program that varies under the settings that should end it, and puts what happens into its results.
#pragma once

#include "drift/programs/settings.h"

namespace lastbit::drift {

// Takes the failures of a program, which the recording, if it has events, shows on the GPU. A cause on the
// host that is confirmed replaces those that have no confirmed cause.
void try_remedies(SettingsTrial trial, const Recording& recording, std::vector<Result>& failures);

}  // namespace lastbit::drift
