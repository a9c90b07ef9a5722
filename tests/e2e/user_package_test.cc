// SPDX-License-Identifier: GPL-2.0-or-later
// The user library as its users get it.
#include "support/testing.h"

namespace pvslice {
namespace {

using UserLibrary = ScratchTest;

TEST_F(UserLibrary, ManualsExampleBuildsFromTheInstalledPackage) {
  ASSERT_OK_AND_ASSIGN(const std::string manual,
                       ReadFile(SourceDir() / "docs/user-locks.md"));
  const auto example = [&](const std::string& language) {
    const size_t start = manual.find('\n', manual.find("```" + language));
    return manual.substr(start, manual.find("```", start) - start);
  };
  Write("app/app.cc", example("cpp"));
  Write("app/plain.c", R"(#include <pvslice/slice.h>
      static struct pvslice_mutex mutex;
      int main(void) {
        pvslice_mutex_lock(&mutex);
        const bool again = pvslice_mutex_trylock(&mutex);
        pvslice_mutex_unlock(&mutex);
        return again || !pvslice_mutex_trylock(&mutex);
      })");
  Write("app/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(app C "
        "CXX)\nadd_compile_options(-Wall -Wextra -Wpedantic -Werror)\n"
        "add_executable(app app.cc)\nadd_executable(plain plain.c)" +
            example("cmake") + "target_link_libraries(plain pvslice::user)\n");

  using Words = std::vector<std::string>;
  for (const Words& step :
       {Words{"cmake", "-GNinja", "-S", SourceDir() / "guest-pv/user", "-B",
              "library"},
        Words{"cmake", "--build", "library"},
        Words{"cmake", "--install", "library", "--prefix",
              scratch() / "prefix"},
        Words{"cmake", "-GNinja", "-S", "app", "-B", "out",
              "-DCMAKE_PREFIX_PATH=" + (scratch() / "prefix").string()},
        Words{"cmake", "--build", "out"}, Words{scratch() / "out/app"},
        Words{scratch() / "out/plain"}}) {
    ASSERT_OK(OutputOf({.argv = step, .directory = scratch()}));
  }
}

}  // namespace

}  // namespace pvslice
