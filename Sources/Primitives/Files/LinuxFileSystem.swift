import CLinux
import Glibc

/// The real disk.
package struct LinuxFileSystem: FileSystem {
  package init() {}

  package func openDirectory(_ path: String) throws(Errno) -> Int32 {
    try Errno.check { Glibc.open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) }
  }

  package func openDirectoryForLookup(_ path: String) throws(Errno) -> Int32 {
    try Errno.check { clinux_open_directory_for_lookup(path) }
  }

  package func makeDirectory(_ path: String) throws(Errno) {
    try Errno.check { mkdir(path, 0o700) }
    if Self.umaskHidesOwnerBits { try Errno.check { chmod(path, 0o700) } }
  }

  package func removeDirectory(_ path: String) throws(Errno) { try Errno.check { rmdir(path) } }

  package func resolve(_ path: String) throws(Errno) -> String {
    var resolved = [CChar](repeating: 0, count: Int(PATH_MAX))
    try Errno.check { realpath(path, &resolved) == nil ? -1 : 0 }
    return String(decoding: resolved.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self)
  }

  package func list(_ directory: Int32, _ visit: (String) -> Void) throws(Errno) {
    // A descriptor of its own, since a directory's read position is shared between threads.
    let descriptor = try Errno.check { openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) }
    defer { close(descriptor) }
    var buffer = Bytes(repeating: 0, count: 1 << 16)
    while true {
      let count = try Errno.check { clinux_read_directory(descriptor, &buffer, buffer.count) }
      if count == 0 { return }
      buffer.withUnsafeBytes { records in
        // The layout of linux_dirent64: the record's length at 16, its name at 19.
        var offset = 0
        while offset < count {
          let name = String(cString: records.start + offset + 19)
          if name != "." && name != ".." { visit(name) }
          offset += Int(records.loadUnaligned(fromByteOffset: offset + 16, as: UInt16.self))
        }
      }
    }
  }

  package func open(_ name: String, in directory: Int32, for access: FileAccess) throws(Errno) -> Int32 {
    let flags: Int32 =
      switch access {
      case .reading: O_RDONLY
      case .updating: O_RDWR
      case .creating: O_RDWR | O_CREAT | O_EXCL
      }
    let file = try Errno.check {
      clinux_open_leaving_access_time(
        directory, name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY, 0o600)
    }
    if access == .creating && Self.umaskHidesOwnerBits { fchmod(file, 0o600) }
    return file
  }

  package func close(_ descriptor: Int32) { _ = Glibc.close(descriptor) }

  package func rename(_ name: String, to newName: String, in directory: Int32, replacing: Bool) throws(Errno)
  {
    if replacing {
      try Errno.check { renameat(directory, name, directory, newName) }
      return
    }
    do {
      try Errno.check { clinux_rename_without_replacing(directory, name, newName) }
    } catch  where error.code == EINVAL {
      // Some file systems lack the flag; a hard link is as exclusive.
      try Errno.check { linkat(directory, name, directory, newName, 0) }
      try remove(name, in: directory)
    }
  }

  package func remove(_ name: String, in directory: Int32) throws(Errno) {
    try Errno.check { unlinkat(directory, name, 0) }
  }

  package func read(_ file: Int32, into buffer: UnsafeMutableRawBufferPointer, at offset: Int) throws(Errno)
    -> Int
  {
    try Errno.check { pread(file, buffer.start, buffer.count, offset) }
  }

  package func write(_ file: Int32, _ bytes: UnsafeRawBufferPointer, at offset: Int) throws(Errno) {
    var done = 0
    while done < bytes.count {
      let count = try Errno.check { pwrite(file, bytes.start + done, bytes.count - done, offset + done) }
      guard count > 0 else { throw Errno(EIO) }
      done += count
    }
  }

  package func truncate(_ file: Int32, to size: Int) throws(Errno) {
    try Errno.check { ftruncate(file, size) }
  }

  package func fsync(_ descriptor: Int32, _ extent: FsyncExtent, purpose: String) throws(Errno) {
    try Errno.check {
      switch extent {
      case .content: fdatasync(descriptor)
      case .names: Glibc.fsync(descriptor)
      case .fileSystem: clinux_sync_file_system(descriptor)
      case .earlierErrors: clinux_await_write_back(descriptor)
      }
    }
  }

  package func startWriteBack(_ file: Int32, of range: Range<Int>) {
    clinux_start_write_back(file, range.lowerBound, range.count)
  }

  package func canFsyncInBulk(_ directory: Int32) -> Bool { clinux_can_sync_file_system(directory) == 1 }

  package func status(_ descriptor: Int32) throws(Errno) -> FileStatus {
    var result = stat()
    try Errno.check { clinux_status_without_times(descriptor, &result) }
    return FileStatus(result)
  }

  package func status(_ name: String, in directory: Int32) throws(Errno) -> FileStatus {
    var result = stat()
    try Errno.check { fstatat(directory, name, &result, AT_SYMLINK_NOFOLLOW) }
    return FileStatus(result)
  }

  package func setPermissions(_ descriptor: Int32, to permissions: UInt32) throws(Errno) {
    try Errno.check { fchmod(descriptor, permissions) }
  }

  package func setLock(_ file: Int32, byte: Int, to mode: LockMode) throws(Errno) -> Bool {
    let type: Int32 =
      switch mode {
      case .unlocked: F_UNLCK
      case .shared: F_RDLCK
      case .exclusive: F_WRLCK
      }
    do {
      try Errno.check { clinux_set_lock(file, Int32(byte), type) }
      return true
    } catch  where error.code == EAGAIN || error.code == EACCES {
      return false
    }
  }

  package func isLocked(_ file: Int32, byte: Int) throws(Errno) -> Bool {
    try Errno.check { clinux_is_locked(file, Int32(byte)) } == 1
  }

  /// Read from `/proc`, because `umask()` can only be read by changing it under other threads' feet.
  private static let umaskHidesOwnerBits: Bool = {
    let status = SystemIdentity.smallFile("/proc/self/status") ?? ""
    let line = status.split(separator: "\n").first { $0.hasPrefix("Umask:") }
    return line.flatMap { UInt32($0.suffix(4), radix: 8) }.map { $0 & 0o700 != 0 } ?? true
  }()
}

extension FileStatus {
  fileprivate init(_ status: stat) {
    let type = status.st_mode & S_IFMT
    self.init(
      kind: type == S_IFREG ? .file : type == S_IFDIR ? .directory : .other, size: Int(status.st_size),
      permissions: status.st_mode & 0o777, owner: status.st_uid, group: status.st_gid,
      linkCount: Int(status.st_nlink),
      inode: UInt64(status.st_ino))
  }
}
