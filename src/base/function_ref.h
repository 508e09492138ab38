// A reference to any callable, for visitors that recurse or cross a file's edge. It owns nothing.
#pragma once

#include <type_traits>

namespace rondo {

template <class Signature>
class FunctionRef;

template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
 public:
  template <class Callable>
  requires(!std::is_same_v<Callable, FunctionRef>)
      FunctionRef(const Callable& callable)  // NOLINT(google-explicit-constructor)
      : callable_(&callable), call_([](const void* self, Parameters... parameters) -> Result {
          return (*static_cast<const Callable*>(self))(parameters...);
        }) {}

  Result operator()(Parameters... parameters) const { return call_(callable_, parameters...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Parameters...);
};

}  // namespace rondo
