import Glibc

/// The number with which a system call failed.
package struct Errno: Error, Equatable, Sendable {
  package let code: Int32

  package init(_ code: Int32) { self.code = code }

  /// Runs a system call again while a signal interrupts it. Nothing else reads `errno`.
  @discardableResult
  package static func check<Result: SignedInteger>(_ call: () -> Result) throws(Errno) -> Result {
    while true {
      let result = call()
      if result != -1 { return result }
      let code = errno
      if code != EINTR { throw Errno(code) }
    }
  }

  /// The system's own words for the cause.
  package var text: String { String(cString: strerror(code)) }
}

extension StoreError {
  /// `action` completes "Could not …".
  package init(_ cause: Errno, trying action: String) {
    let (code, hint): (Code, String) =
      switch cause.code {
      case ENOSPC, EDQUOT, EFBIG: (.diskFull, "Free some disk space and try again.")
      case EACCES, EPERM:
        (.permissionDenied, "Check its owner and permissions. Reading needs only --read-only.")
      case EROFS: (.permissionDenied, "The file system is read-only. Reading needs only --read-only.")
      case ENOENT, ENOTDIR, EISDIR, ENAMETOOLONG, ELOOP: (.systemFailure, "Check the path.")
      case EMFILE, ENFILE: (.systemFailure, "Close some files, or raise the limit with ulimit -n.")
      default: (.systemFailure, "Check the disk and the system log, then try again.")
      }
    self.init(code, "Could not \(action): \(cause.text).", hint: hint, systemCode: cause.code)
  }

  package static func syncFailed(_ cause: Errno, path: String) -> StoreError {
    StoreError(
      .syncFailed,
      "Could not sync \(path) to disk: \(cause.text). The change is either whole or absent, never partial.",
      hint: "Check the disk, open the store again, and read the value to see which it holds.",
      systemCode: cause.code)
  }
}

extension Error {
  /// Whether this is the failure of a system call with one of these numbers.
  package func isErrno(_ codes: Int32...) -> Bool {
    (self as? StoreError)?.systemCode.map(codes.contains) ?? false
  }

  package func has(_ code: StoreError.Code) -> Bool { (self as? StoreError)?.code == code }

  package func has(category: StoreError.Category) -> Bool { (self as? StoreError)?.code.category == category }
}
