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
  /// `action` completes "Could not …". Where the call was to make a file, pass the `space` that its file
  /// system has left, since `ENOSPC` alone does not say what ran out.
  package init(_ cause: Errno, trying action: String, space: @autoclosure () -> FreeSpace? = nil) {
    let (code, hint): (Code, String) =
      switch cause.code {
      case ENOSPC: (.diskFull, space()?.hintForRefusedFile ?? FreeSpace.hintForFullDisk)
      case EDQUOT: (.diskFull, FreeSpace.hintForQuota)
      case EFBIG:
        (.diskFull, "Raise the file size limit (ulimit -f), or use a file system that allows larger files.")
      case EACCES, EPERM: (.permissionDenied, "Check its owner and permissions.")
      case EROFS: (.permissionDenied, "The file system is read-only.")
      case ENOENT, ENOTDIR, EISDIR, ENAMETOOLONG, ELOOP: (.systemFailure, "Check the path.")
      case EAGAIN: (.systemFailure, "Raise the limit on threads and processes (TasksMax, ulimit -u).")
      case EMFILE, ENFILE: (.systemFailure, "Close some files, or raise the limit with ulimit -n.")
      default: (.systemFailure, "Check the disk and the system log, then try again.")
      }
    self.init(
      code, "Could not \(action): \(cause.text).", hint: hint,
      remedies: code == .permissionDenied ? [.openReadOnly] : [], systemCode: cause.code)
  }

  package static func syncFailed(_ cause: Errno, path: String) -> StoreError {
    // Some file systems allocate late, so that an fsync is the first call to find no room.
    let firstStep: String =
      switch cause.code {
      case ENOSPC: "Free some disk space"
      case EDQUOT: "Make room within the disk quota"
      default: "Check the disk"
      }
    return StoreError(
      .syncFailed,
      "Could not flush \(path) to disk: \(cause.text). The change is either whole or absent, never partial.",
      hint: "\(firstStep), open the store again, and read the value to see which it holds.",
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
