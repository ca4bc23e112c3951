import Glibc

/// Who and where this process is.
package enum SystemIdentity {
  package static var userID: UInt32 { geteuid() }
  package static var groupID: UInt32 { getegid() }

  /// The Unix login, or the numeric id where it has no name.
  package static let login: String = {
    var entry = passwd()
    var found: UnsafeMutablePointer<passwd>?
    return withUnsafeTemporaryAllocation(of: CChar.self, capacity: 4096) { buffer in
      guard let start = buffer.baseAddress, getpwuid_r(userID, &entry, start, buffer.count, &found) == 0,
        found != nil
      else { return "uid \(userID)" }
      return String(cString: entry.pw_name)
    }
  }()

  /// Stays the same across boots. It is confidential, so store only a hash of it.
  package static let machine: String =
    smallFile("/etc/machine-id") ?? smallFile("/proc/sys/kernel/hostname") ?? ""

  /// The start of a system file; nil if it is absent or empty.
  static func smallFile(_ path: String) -> String? {
    guard let file = try? Errno.check({ open(path, O_RDONLY | O_CLOEXEC) }) else { return nil }
    defer { close(file) }
    var buffer = Bytes(repeating: 0, count: 4096)
    guard let count = try? Errno.check({ read(file, &buffer, buffer.count) }), count > 0 else { return nil }
    return String(decoding: buffer[..<count], as: UTF8.self)
  }
}

extension FileStatus {
  /// Whether this process may change the file's mode.
  package var isOursToChange: Bool { SystemIdentity.userID == 0 || owner == SystemIdentity.userID }
}
