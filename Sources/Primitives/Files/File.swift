/// An open file, closed when the last reference goes.
package final class File: Sendable {
  package let directory: Directory
  package let name: String
  private let descriptor: Int32

  init(descriptor: Int32, name: String, in directory: Directory) {
    self.descriptor = descriptor
    self.name = name
    self.directory = directory
  }

  deinit { system.close(descriptor) }

  package var path: String { directory.path(of: name) }
  private var system: any FileSystem { directory.system }

  /// `count` bytes, or fewer only at the end of the file.
  package func read(count: Int, at offset: Int = 0) throws -> Bytes {
    try read(atLeast: count, atMost: count, at: offset)
  }

  /// Stops once it has `minimum` bytes, which saves the call that would only find the end of the file.
  package func read(atLeast minimum: Int, atMost maximum: Int, at offset: Int = 0) throws -> Bytes {
    try Bytes(unsafeUninitializedCapacity: maximum) { buffer, filled in
      let memory = UnsafeMutableRawBufferPointer(start: buffer.baseAddress, count: maximum)
      filled = try read(atLeast: minimum, into: memory, at: offset)
    }
  }

  /// Fills the buffer, unless the file ends first.
  package func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int = 0) throws -> Int {
    try read(atLeast: buffer.count, into: buffer, at: offset)
  }

  /// Linux also gives a short count just before an I/O error, so only a count of 0 is the end.
  private func read(atLeast minimum: Int, into buffer: UnsafeMutableRawBufferPointer, at offset: Int) throws
    -> Int
  {
    var done = 0
    while done < minimum {
      let count: Int
      do {
        count = try system.read(descriptor, into: .init(rebasing: buffer[done...]), at: offset + done)
      } catch {
        throw failure(error, "read")
      }
      if count == 0 { break }
      done += count
    }
    return done
  }

  package func write(_ bytes: Bytes, at offset: Int = 0) throws {
    try bytes.withUnsafeBytes { try write($0, at: offset) }
  }

  package func write(_ bytes: UnsafeRawBufferPointer, at offset: Int = 0) throws {
    do { try system.write(descriptor, bytes, at: offset) } catch { throw failure(error, "write") }
  }

  package func truncate(to size: Int) throws {
    do { try system.truncate(descriptor, to: size) } catch { throw failure(error, "resize") }
  }

  package func fsync(_ purpose: String, extent: FsyncExtent = .content) throws {
    do { try system.fsync(descriptor, extent, purpose: purpose) } catch {
      throw StoreError.syncFailed(error, path: path)
    }
  }

  /// Lets the disk work while the caller does something else before its fsync. It promises nothing.
  package func startWriteBack(of range: Range<Int>) { system.startWriteBack(descriptor, of: range) }

  package func status() throws -> FileStatus {
    do { return try system.status(descriptor) } catch { throw failure(error, "examine") }
  }

  /// Whether the name that it was opened by still leads to it.
  package func hasItsName() throws -> Bool { try directory.status(of: name)?.inode == status().inode }

  package func setPermissions(_ permissions: UInt32) throws {
    do { try system.setPermissions(descriptor, to: permissions) } catch { throw failure(error, "protect") }
  }

  package func tryLock(byte: Int, _ mode: LockMode) throws -> Bool {
    do { return try system.setLock(descriptor, byte: byte, to: mode) } catch { throw failure(error, "lock") }
  }

  /// Polls, because the kernel's waiting call has no time limit. False once the deadline has passed.
  package func lock(byte: Int, _ mode: LockMode, until deadline: Deadline) throws -> Bool {
    try deadline.poll { try tryLock(byte: byte, mode) }
  }

  package func unlock(byte: Int) { _ = try? tryLock(byte: byte, .unlocked) }

  package func isLockedByAnother(byte: Int) throws -> Bool {
    do { return try system.isLocked(descriptor, byte: byte) } catch { throw failure(error, "lock") }
  }

  private func failure(_ cause: Errno, _ verb: String) -> StoreError {
    StoreError(cause, trying: "\(verb) \(path)")
  }
}
