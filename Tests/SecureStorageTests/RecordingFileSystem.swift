import Primitives

/// The real disk, with a note of each file that is opened for reading.
final class RecordingFileSystem: FileSystem {
  private let system = LinuxFileSystem()
  private let opened = Locked<[String]>([])

  private let beforeFsync: @Sendable (_ purpose: String) -> Void

  init(beforeFsync: @escaping @Sendable (String) -> Void = { _ in }) { self.beforeFsync = beforeFsync }

  var openedEntityFiles: [String] { opened.withLock { $0.filter { $0.hasSuffix(".enc") } } }

  func openDirectory(_ path: String) throws(Errno) -> Int32 { try system.openDirectory(path) }
  func makeDirectory(_ path: String) throws(Errno) { try system.makeDirectory(path) }
  func removeDirectory(_ path: String) throws(Errno) { try system.removeDirectory(path) }
  func resolve(_ path: String) throws(Errno) -> String { try system.resolve(path) }
  func watch(_ path: String, onWrite: @escaping @Sendable () -> Void) throws(Errno) -> FileWatch {
    try system.watch(path, onWrite: onWrite)
  }
  func list(_ directory: Int32, _ visit: (String) -> Void) throws(Errno) { try system.list(directory, visit) }
  func open(_ name: String, in directory: Int32, for access: FileAccess) throws(Errno) -> Int32 {
    if access == .reading { opened.withLock { $0.append(name) } }
    return try system.open(name, in: directory, for: access)
  }
  func close(_ descriptor: Int32) { system.close(descriptor) }
  func rename(_ name: String, to newName: String, in directory: Int32, replacing: Bool) throws(Errno) {
    try system.rename(name, to: newName, in: directory, replacing: replacing)
  }
  func remove(_ name: String, in directory: Int32) throws(Errno) { try system.remove(name, in: directory) }
  func read(_ file: Int32, into buffer: UnsafeMutableRawBufferPointer, at offset: Int) throws(Errno) -> Int {
    try system.read(file, into: buffer, at: offset)
  }
  func write(_ file: Int32, _ bytes: UnsafeRawBufferPointer, at offset: Int) throws(Errno) {
    try system.write(file, bytes, at: offset)
  }
  func truncate(_ file: Int32, to size: Int) throws(Errno) { try system.truncate(file, to: size) }
  func fsync(_ descriptor: Int32, _ extent: FsyncExtent, purpose: String) throws(Errno) {
    beforeFsync(purpose)
    try system.fsync(descriptor, extent, purpose: purpose)
  }
  func canFsyncInBulk(_ directory: Int32) -> Bool { system.canFsyncInBulk(directory) }
  func status(_ descriptor: Int32) throws(Errno) -> FileStatus { try system.status(descriptor) }
  func status(_ name: String, in directory: Int32) throws(Errno) -> FileStatus {
    try system.status(name, in: directory)
  }
  func setPermissions(_ descriptor: Int32, to permissions: UInt32) throws(Errno) {
    try system.setPermissions(descriptor, to: permissions)
  }
  func setLock(_ file: Int32, byte: Int, to mode: LockMode) throws(Errno) -> Bool {
    try system.setLock(file, byte: byte, to: mode)
  }
  func isLocked(_ file: Int32, byte: Int) throws(Errno) -> Bool { try system.isLocked(file, byte: byte) }
}
