#pragma once

#include <string>

#include "lang/primitives/world.h"

namespace xetal::cli {

enum class Stream : uint8_t { output, errors };

/// For as long as it lives, sends one of a World's streams elsewhere.
class Redirect {
 public:
  /// The sink gets each printed value in one piece.
  Redirect(World& world, Stream stream, World::Sink sink) : world_(world), stream_(stream) {
    previous_ = exchange(std::move(sink));
  }
  /// Appends it to a string, or drops it if given none.
  Redirect(World& world, Stream stream, std::string* into = nullptr)
      : Redirect(world, stream, [into](std::string_view text) {
          if (into) into->append(text);
        }) {}
  Redirect(const Redirect&) = delete;
  Redirect& operator=(const Redirect&) = delete;
  ~Redirect() { exchange(std::move(previous_)); }

 private:
  World::Sink exchange(World::Sink sink) {
    return stream_ == Stream::output ? world_.redirect_output(std::move(sink))
                                     : world_.redirect_errors(std::move(sink));
  }

  World& world_;
  Stream stream_;
  World::Sink previous_;
};

}  // namespace xetal::cli
