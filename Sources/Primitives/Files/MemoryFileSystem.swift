import FoundationEssentials
import Glibc

/// A file system in this process's memory. It has no symbolic links, and keeps permissions without
/// enforcing them.
package final class MemoryFileSystem: FileSystem, @unchecked Sendable {
  package typealias NodeID = FileTree.NodeID

  private struct OpenFile {
    let node: NodeID
    let isWritable: Bool
    var locks: [Int: LockMode] = [:]
  }

  private static let maximumFileSize: Int = 1 << 40

  private let lock: Lock = Lock()
  private let onChange: (@Sendable (FileTree.Change, NodeID) -> Void)?
  private var files: FileTree
  private var openFiles: [Int32: OpenFile] = [:]
  private var watches: [UUID: (node: NodeID, onWrite: @Sendable () -> Void)] = [:]
  private var lastNode: NodeID
  private var lastDescriptor: Int32 = 0

  /// `onChange` hears of each change in order, and must not call back.
  package init(_ tree: FileTree = FileTree(), onChange: (@Sendable (FileTree.Change, NodeID) -> Void)? = nil)
  {
    files = tree
    lastNode = tree.nodes.keys.max() ?? FileTree.root
    self.onChange = onChange
  }

  package var tree: FileTree { locked { files } }

  package func node(of descriptor: Int32) throws(Errno) -> NodeID {
    try locked { () throws(Errno) in try opened(descriptor).node }
  }

  // MARK: Directories

  package func openDirectory(_ path: String) throws(Errno) -> Int32 {
    try locked { () throws(Errno) in newDescriptor(for: try directory(at: path), isWritable: false) }
  }

  package func makeDirectory(_ path: String) throws(Errno) {
    try locked { () throws(Errno) in
      guard (try? files.find(path)) == nil else { throw Errno(EEXIST) }
      _ = try create(path.lastPathPart, in: directory(at: path.parentPath), isDirectory: true)
    }
  }

  package func removeDirectory(_ path: String) throws(Errno) {
    try locked { () throws(Errno) in
      let id = try directory(at: path)
      guard id != FileTree.root else { throw Errno(EBUSY) }
      guard try node(id).names.isEmpty else { throw Errno(ENOTEMPTY) }
      apply(.unlink(path.lastPathPart, id), to: try directory(at: path.parentPath))
      discardIfUnused(id)
    }
  }

  package func resolve(_ path: String) throws(Errno) -> String { try tree.find(path).path }

  package func list(_ directory: Int32, _ visit: (String) -> Void) throws(Errno) {
    let names = try locked { () throws(Errno) in try node(opened(directory).node).names }
    // Oldest first, so that the same calls give the same order in every run.
    for (name, _) in names.sorted(by: { $0.value < $1.value }) { visit(name) }
  }

  // MARK: Names

  package func open(_ name: String, in directory: Int32, for access: FileAccess) throws(Errno) -> Int32 {
    try locked { () throws(Errno) in
      let parent = try opened(directory).node
      let id =
        access == .creating ? try create(name, in: parent, isDirectory: false) : try child(name, of: parent)
      if access == .updating, try node(id).isDirectory { throw Errno(EISDIR) }
      return newDescriptor(for: id, isWritable: access != .reading)
    }
  }

  package func close(_ descriptor: Int32) {
    locked { if let file = openFiles.removeValue(forKey: descriptor) { discardIfUnused(file.node) } }
  }

  package func rename(_ name: String, to newName: String, in directory: Int32, replacing: Bool) throws(Errno)
  {
    try locked { () throws(Errno) in
      let parent = try opened(directory).node
      let id = try child(name, of: parent)
      let replaced = try node(parent).names[newName]
      if let replaced {
        guard replacing else { throw Errno(EEXIST) }
        if replaced == id { return }
        let (source, target) = (try node(id), try node(replaced))
        guard source.isDirectory == target.isDirectory else {
          throw Errno(target.isDirectory ? EISDIR : ENOTDIR)
        }
        guard target.names.isEmpty else { throw Errno(ENOTEMPTY) }
      }
      apply(.rename(name, to: newName, id), to: parent)
      if let replaced { discardIfUnused(replaced) }
    }
  }

  package func remove(_ name: String, in directory: Int32) throws(Errno) {
    try locked { () throws(Errno) in
      let parent = try opened(directory).node
      let id = try child(name, of: parent)
      guard try !node(id).isDirectory else { throw Errno(EISDIR) }
      apply(.unlink(name, id), to: parent)
      discardIfUnused(id)
    }
  }

  // MARK: Content

  package func read(_ file: Int32, into buffer: UnsafeMutableRawBufferPointer, at offset: Int) throws(Errno)
    -> Int
  {
    let node = try locked { () throws(Errno) in try self.node(opened(file).node) }
    guard !node.isDirectory else { throw Errno(EISDIR) }
    guard offset >= 0 else { throw Errno(EINVAL) }
    let count = min(buffer.count, node.content.count - offset)
    guard count > 0 else { return 0 }
    node.content.withUnsafeBytes { _ = memcpy(buffer.start, $0.start + offset, count) }
    return count
  }

  package func write(_ file: Int32, _ bytes: UnsafeRawBufferPointer, at offset: Int) throws(Errno) {
    guard offset >= 0 else { throw Errno(EINVAL) }
    guard offset <= Self.maximumFileSize - bytes.count else { throw Errno(EFBIG) }
    if !bytes.isEmpty { try update(file, .write(Bytes(bytes), offset: offset)) }
  }

  package func truncate(_ file: Int32, to size: Int) throws(Errno) {
    guard (0...Self.maximumFileSize).contains(size) else { throw Errno(size < 0 ? EINVAL : EFBIG) }
    try update(file, .resize(size))
  }

  package func fsync(_ descriptor: Int32, _ extent: FsyncExtent, purpose: String) throws(Errno) {
    _ = try node(of: descriptor)
  }

  package func canFsyncInBulk(_ directory: Int32) -> Bool { true }

  package func status(_ descriptor: Int32) throws(Errno) -> FileStatus {
    try locked { () throws(Errno) in try status(ofNode: opened(descriptor).node) }
  }

  package func status(_ name: String, in directory: Int32) throws(Errno) -> FileStatus {
    try locked { () throws(Errno) in try status(ofNode: child(name, of: opened(directory).node)) }
  }

  package func setPermissions(_ descriptor: Int32, to permissions: UInt32) throws(Errno) {
    try locked { () throws(Errno) in
      apply(.setPermissions(permissions & 0o777), to: try opened(descriptor).node)
    }
  }

  package func watch(_ path: String, onWrite: @escaping @Sendable () -> Void) throws(Errno) -> FileWatch {
    let id = UUID()
    try locked { () throws(Errno) in watches[id] = (try files.find(path).id, onWrite) }
    return FileWatch { self.locked { self.watches[id] = nil } }
  }

  // MARK: Locks

  package func setLock(_ file: Int32, byte: Int, to mode: LockMode) throws(Errno) -> Bool {
    try locked { () throws(Errno) in
      if mode == .exclusive, try !opened(file).isWritable { throw Errno(EBADF) }
      let others = try locksOfOthers(than: file, byte: byte)
      guard mode == .unlocked || others.allSatisfy({ $0 == .shared && mode == .shared }) else { return false }
      openFiles[file]?.locks[byte] = mode == .unlocked ? nil : mode
      return true
    }
  }

  package func isLocked(_ file: Int32, byte: Int) throws(Errno) -> Bool {
    try locked { () throws(Errno) in try !locksOfOthers(than: file, byte: byte).isEmpty }
  }

  private func locked<Result, Failure>(_ body: () throws(Failure) -> Result) throws(Failure) -> Result {
    try lock.withLock(body)
  }

  private func update(_ file: Int32, _ change: FileTree.Change) throws(Errno) {
    let watchers = try locked { () throws(Errno) in
      let file = try opened(file)
      guard file.isWritable else { throw Errno(EBADF) }
      apply(change, to: file.node)
      return watches.values.filter { $0.node == file.node }
    }
    for watcher in watchers { watcher.onWrite() }
  }

  // MARK: With the mutex held

  private func opened(_ descriptor: Int32) throws(Errno) -> OpenFile {
    guard let file = openFiles[descriptor] else { throw Errno(EBADF) }
    return file
  }

  private func node(_ id: NodeID) throws(Errno) -> FileTree.Node {
    guard let node = files.nodes[id] else { throw Errno(ENOENT) }
    return node
  }

  private func status(ofNode id: NodeID) throws(Errno) -> FileStatus {
    let node = try node(id)
    return FileStatus(
      kind: node.isDirectory ? .directory : .file, size: node.content.count, permissions: node.permissions,
      owner: SystemIdentity.userID, linkCount: node.linkCount, inode: UInt64(truncatingIfNeeded: id))
  }

  private func child(_ name: String, of parent: NodeID) throws(Errno) -> NodeID {
    guard let id = try node(parent).names[name] else { throw Errno(ENOENT) }
    return id
  }

  private func directory(at path: String) throws(Errno) -> NodeID {
    let id = try files.find(path).id
    guard try node(id).isDirectory else { throw Errno(ENOTDIR) }
    return id
  }

  private func create(_ name: String, in parent: NodeID, isDirectory: Bool) throws(Errno) -> NodeID {
    guard try node(parent).linkCount > 0 else { throw Errno(ENOENT) }
    guard try node(parent).names[name] == nil else { throw Errno(EEXIST) }
    lastNode += 1
    apply(.link(name, lastNode, isDirectory: isDirectory), to: parent)
    return lastNode
  }

  private func newDescriptor(for id: NodeID, isWritable: Bool) -> Int32 {
    repeat { lastDescriptor = (lastDescriptor &+ 1) & .max } while openFiles[lastDescriptor] != nil
    openFiles[lastDescriptor] = OpenFile(node: id, isWritable: isWritable)
    return lastDescriptor
  }

  private func locksOfOthers(than descriptor: Int32, byte: Int) throws(Errno) -> [LockMode] {
    let id = try opened(descriptor).node
    return openFiles.compactMap { $0.key != descriptor && $0.value.node == id ? $0.value.locks[byte] : nil }
  }

  private func apply(_ change: FileTree.Change, to id: NodeID) {
    files.apply(change, to: id)
    onChange?(change, id)
  }

  /// A file outlives its name while it is open.
  private func discardIfUnused(_ id: NodeID) {
    guard files.nodes[id]?.linkCount == 0, !openFiles.values.contains(where: { $0.node == id }) else {
      return
    }
    files.nodes[id] = nil
  }
}
