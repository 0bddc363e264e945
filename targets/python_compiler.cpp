// A target for a Python function. Its framework stands where a compiler would, and a real one is needed only
// for lastbit's own kernels.
#include "targets/target.h"

namespace lastbit {
namespace {

class PythonCompiler final : public Compiler {
 public:
  PythonCompiler(TargetChoice choice, std::string library)
      : choice_(std::move(choice)), library_(std::move(library)) {
    try {
      real_ = open_compiler(choice_);
    } catch (const Unavailable&) {
      if (choice_.backend != &cpu_backend) throw;
    }
  }

  [[nodiscard]] std::string name() const override { return library_; }
  [[nodiscard]] CompilerFamily family() const override {
    return real_ ? real_->family() : CompilerFamily::gcc;
  }
  [[nodiscard]] Strings default_flags() const override { return {}; }
  Features features(const Strings& /*flags*/) override { return {}; }
  std::string compile(const Source& source) override {
    return real_ ? real_->compile(source) : open_compiler(choice_)->compile(source);
  }

 private:
  TargetChoice choice_;
  std::string library_;
  std::unique_ptr<Compiler> real_;
};

}  // namespace

std::unique_ptr<Compiler> open_python_compiler(const TargetChoice& choice) {
  const std::string device = choice.backend == &cpu_backend ? "cpu" : "cuda";
  return std::make_unique<PythonCompiler>(choice, ask_python(joined(choice.python.subject, {device})).at(1));
}

}  // namespace lastbit
