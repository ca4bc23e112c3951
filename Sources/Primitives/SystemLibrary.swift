import Glibc

/// A shared library that is loaded when it is first needed, so that a program that never needs it builds
/// and runs without it. It is never unloaded.
package struct SystemLibrary {
  private let handle: UnsafeMutableRawPointer
  private let missing: StoreError

  /// `purpose` completes "… needs the library".
  package init(_ fileName: String, debianPackage: String, purpose: String) throws(StoreError) {
    missing = StoreError(
      .systemFailure, "\(purpose) needs the library \(fileName), which could not be loaded.",
      hint: "Install it. On Debian and Ubuntu the package is \(debianPackage).")
    // Binding a call lazily would save the registers, and any key in them, on the stack.
    guard let handle = dlopen(fileName, RTLD_NOW | RTLD_LOCAL) else { throw missing }
    self.handle = handle
  }

  /// `Function` must be the `@convention(c)` type that the library's header gives the name.
  package func function<Function>(_ name: String) throws(StoreError) -> Function {
    guard let address = dlsym(handle, name) else { throw missing }
    return unsafeBitCast(address, to: Function.self)
  }
}
