import Glibc

/// What a file system has left for a user without privileges.
package struct FreeSpace: Sendable {
  static let hintForFullDisk: String = "Free some disk space and try again."
  static let hintForQuota: String =
    "The disk quota limits both space and the number of files (see quota -s), and each record is one file. "
    + "Delete some files, or have the quota raised."

  /// With this much free, a lack of blocks cannot be why an empty file was refused.
  private static let ampleBytes: UInt64 = 1 << 30

  package let bytes: UInt64
  /// Nil if the file system has no fixed number of them.
  package let inodes: UInt64?
  /// What the file system has in all, used or not.
  package var totalBytes: UInt64 = 0
  package var totalInodes: UInt64 = 0

  /// Why a new file got `ENOSPC`, and what to do about it.
  var hintForRefusedFile: String {
    if inodes == 0 {
      return "The file system has run out of inodes (see df -i), and each record needs one. "
        + "Delete some files, however small, or move to a file system with more inodes."
    }
    guard bytes >= Self.ampleBytes else { return Self.hintForFullDisk }
    return "The file system reports free space, so it reached another limit, such as a project quota, "
      + "its room for metadata or the size of a directory. Check the system log."
  }
}

extension FileSystem {
  package func freeSpace(at path: String) -> FreeSpace? { nil }
}

extension LinuxFileSystem {
  package func freeSpace(at path: String) -> FreeSpace? {
    var status = statvfs()
    guard statvfs(path, &status) == 0 else { return nil }
    func bytes(in blocks: fsblkcnt_t) -> UInt64 {
      let (bytes, overflowed) = UInt64(blocks).multipliedReportingOverflow(by: UInt64(status.f_frsize))
      return overflowed ? .max : bytes
    }
    return FreeSpace(
      bytes: bytes(in: status.f_bavail), inodes: status.f_files == 0 ? nil : UInt64(status.f_favail),
      totalBytes: bytes(in: status.f_blocks), totalInodes: UInt64(status.f_files))
  }
}
