import Foundation
import Primitives

/// One process's view of a `SimulatedDisk`.
package final class SimulatedProcess: FileSystem, @unchecked Sendable {
  private let disk: SimulatedDisk
  private var descriptors: Set<Int32> = []
  private var isKilled: Bool = false

  init(on disk: SimulatedDisk) { self.disk = disk }

  package var isDead: Bool { disk.lock.withLock { isKilled } }

  /// Its descriptors close, which frees its locks, and all its further calls fail. The cache stays.
  package func kill() {
    disk.lock.withLock {
      isKilled = true
      for descriptor in descriptors { close(descriptor) }
    }
  }

  package func openDirectory(_ path: String) throws(Errno) -> Int32 {
    try look(.open(path)) { cache throws(Errno) in
      let directory = descriptors.insert(try cache.openDirectory(path)).memberAfterInsert
      disk.setOpen(directory, true)
      return directory
    }
  }

  package func makeDirectory(_ path: String) throws(Errno) {
    try run(.makeDirectory) { cache throws(Errno) in try cache.makeDirectory(path) }
  }

  package func removeDirectory(_ path: String) throws(Errno) {
    try run(.removeDirectory) { cache throws(Errno) in try cache.removeDirectory(path) }
  }

  package func resolve(_ path: String) throws(Errno) -> String {
    try look(.resolve) { cache throws(Errno) in try cache.resolve(path) }
  }

  package func watch(_ path: String, onWrite: @escaping @Sendable () -> Void) throws(Errno) -> FileWatch {
    try run { cache throws(Errno) in try cache.watch(path, onWrite: onWrite) }
  }

  package func startInBackground(_ work: @escaping @Sendable () throws -> Void) -> any BackgroundWork {
    disk.scheduler.start(work)
  }

  package func list(_ directory: Int32, _ visit: (String) -> Void) throws(Errno) {
    try look(.list) { cache throws(Errno) in try cache.list(directory, visit) }
  }

  package func open(_ name: String, in directory: Int32, for access: FileAccess) throws(Errno) -> Int32 {
    if access == .creating { try run(.create) { _ in } } else { try look(.open(name)) { _ in } }
    return try run { cache throws(Errno) in
      descriptors.insert(try cache.open(name, in: directory, for: access)).memberAfterInsert
    }
  }

  package func close(_ descriptor: Int32) {
    disk.lock.withLock {
      guard descriptors.remove(descriptor) != nil else { return }
      disk.setOpen(descriptor, false)
      disk.cache.close(descriptor)
    }
  }

  package func rename(_ name: String, to newName: String, in directory: Int32, replacing: Bool) throws(Errno)
  {
    try run(.rename) { cache throws(Errno) in
      try cache.rename(name, to: newName, in: directory, replacing: replacing)
    }
  }

  package func remove(_ name: String, in directory: Int32) throws(Errno) {
    try run(.remove) { cache throws(Errno) in try cache.remove(name, in: directory) }
  }

  package func read(_ file: Int32, into buffer: UnsafeMutableRawBufferPointer, at offset: Int) throws(Errno)
    -> Int
  {
    try run { cache throws(Errno) in
      switch disk.outcome(of: .read(count: buffer.count)) {
      case .proceed: return try cache.read(file, into: buffer, at: offset)
      case .short(let count):
        return try cache.read(file, into: .init(rebasing: buffer.prefix(max(count, 1))), at: offset)
      case .fail(let code): throw Errno(code)
      }
    }
  }

  package func write(_ file: Int32, _ bytes: UnsafeRawBufferPointer, at offset: Int) throws(Errno) {
    func writeFirst(_ count: Int) throws(Errno) {
      let fitting = max(0, try disk.allocate(file, upTo: offset + count) - offset)
      try disk.cache.write(file, UnsafeRawBufferPointer(rebasing: bytes[..<fitting]), at: offset)
      if fitting < count { throw Errno(ENOSPC) }
    }
    try run(
      .write, interrupted: { try? writeFirst(bytes.count / 2) },
      { _ throws(Errno) in try writeFirst(bytes.count) })
  }

  package func truncate(_ file: Int32, to size: Int) throws(Errno) {
    try run(.truncate) { cache throws(Errno) in
      guard try disk.allocate(file, upTo: size) == size else { throw Errno(ENOSPC) }
      try cache.truncate(file, to: size)
    }
  }

  package func fsync(_ descriptor: Int32, _ extent: FsyncExtent, purpose: String) throws(Errno) {
    guard extent != .fileSystem || disk.syncsInBulk else { return }
    let node = try run { cache throws(Errno) in extent != .fileSystem ? try cache.node(of: descriptor) : nil }
    func fail() {
      guard !isKilled, extent != .earlierErrors else { return }
      // The store relies on others hearing of this one failure too. For any other, assume that nobody does.
      guard purpose == "write-back" else { return disk.failFsync(node) }
      disk.failWriteBack()
      try? disk.reportFailedWriteBack(to: descriptor, of: nil)
    }
    try run(.fsync(purpose: purpose), interrupted: fail) { _ throws(Errno) in
      if extent != .earlierErrors { disk.fsync(node) }
      try disk.reportFailedWriteBack(to: descriptor, of: node)
    }
  }

  package func canFsyncInBulk(_ directory: Int32) -> Bool { disk.syncsInBulk }

  package func status(_ descriptor: Int32) throws(Errno) -> FileStatus {
    try look(.status) { cache throws(Errno) in try cache.status(descriptor) }
  }

  package func status(_ name: String, in directory: Int32) throws(Errno) -> FileStatus {
    try look(.status) { cache throws(Errno) in try cache.status(name, in: directory) }
  }

  package func setPermissions(_ descriptor: Int32, to permissions: UInt32) throws(Errno) {
    try run(.setPermissions) { cache throws(Errno) in try cache.setPermissions(descriptor, to: permissions) }
  }

  package func setLock(_ file: Int32, byte: Int, to mode: LockMode) throws(Errno) -> Bool {
    try run { cache throws(Errno) in try cache.setLock(file, byte: byte, to: mode) }
  }

  package func isLocked(_ file: Int32, byte: Int) throws(Errno) -> Bool {
    try run { cache throws(Errno) in try cache.isLocked(file, byte: byte) }
  }

  private func run<Result>(_ body: (MemoryFileSystem) throws(Errno) -> Result) throws(Errno) -> Result {
    disk.lock.lock()
    defer { disk.lock.unlock() }
    guard !isKilled else { throw Errno(ESRCH) }
    return try body(disk.cache)
  }

  private func look<Result>(
    _ lookup: SimulatedDisk.Lookup, _ body: (MemoryFileSystem) throws(Errno) -> Result
  )
    throws(Errno) -> Result
  {
    try run { cache throws(Errno) in
      if case .fail(let code) = disk.outcome(of: lookup) { throw Errno(code) }
      return try body(cache)
    }
  }

  /// `interrupted` does the part of the call that happens although it fails.
  private func run(
    _ call: SimulatedDisk.Call, interrupted: () -> Void = {}, _ body: (MemoryFileSystem) throws(Errno) -> Void
  ) throws(Errno) {
    disk.scheduler.yield()
    try run { cache throws(Errno) in
      switch disk.outcome(of: call) {
      case .proceed:
        try body(cache)
      case .skip:
        break
      case .fail(let code):
        interrupted()
        throw Errno(code)
      case .kill:
        isKilled = true
        interrupted()
        kill()
        throw Errno(ESRCH)
      }
    }
  }
}
