import FoundationEssentials
import Glibc

/// The files and directories of a `MemoryFileSystem`, as a value.
package struct FileTree: Sendable {
  /// What an inode number is on a disk.
  package typealias NodeID = Int

  package struct Node: Sendable {
    package let isDirectory: Bool
    package var permissions: UInt32
    package var linkCount: Int = 0
    package var content: Bytes = []
    package var names: [String: NodeID] = [:]

    package init(isDirectory: Bool) {
      self.isDirectory = isDirectory
      permissions = isDirectory ? 0o700 : 0o600
    }
  }

  /// Everything that can happen to one node. A tree changes in no other way.
  package enum Change: Sendable {
    case write(Bytes, offset: Int)
    case resize(Int)
    case setPermissions(UInt32)
    case link(String, NodeID, isDirectory: Bool)
    case unlink(String, NodeID)
    case rename(String, to: String, NodeID)
  }

  package static let root: NodeID = 0

  package var nodes: [NodeID: Node] = [root: Node(isDirectory: true)]

  package init() { nodes[Self.root]?.linkCount = 1 }

  package mutating func apply(_ change: Change, to id: NodeID) {
    switch change {
    case .write(let bytes, let offset):
      nodes[id]?.content.overwrite(with: bytes, at: offset)
    case .resize(let size):
      nodes[id]?.content.resize(to: size)
    case .setPermissions(let permissions):
      nodes[id]?.permissions = permissions
    case .link(let name, let child, let isDirectory):
      if nodes[child] == nil { nodes[child] = Node(isDirectory: isDirectory) }
      point(name, in: id, at: child)
    case .unlink(let name, let child):
      if nodes[id]?.names[name] == child { point(name, in: id, at: nil) }
    case .rename(let name, let newName, let child):
      apply(.unlink(name, child), to: id)
      point(newName, in: id, at: child)
    }
  }

  /// The node at an absolute path, and that path without any `..`.
  package func find(_ path: String) throws(Errno) -> (id: NodeID, path: String) {
    var trail: [(name: String, id: NodeID)] = []
    for name in path.pathParts {
      guard let node = nodes[trail.last?.id ?? Self.root], node.isDirectory else { throw Errno(ENOTDIR) }
      if name == ".." {
        _ = trail.popLast()
      } else {
        guard let child = node.names[name] else { throw Errno(ENOENT) }
        trail.append((name, child))
      }
    }
    return (trail.last?.id ?? Self.root, "/" + trail.map(\.name).joined(separator: "/"))
  }

  private mutating func point(_ name: String, in directory: NodeID, at child: NodeID?) {
    if let previous = nodes[directory]?.names[name] { nodes[previous]?.linkCount -= 1 }
    nodes[directory]?.names[name] = child
    if let child { nodes[child]?.linkCount += 1 }
  }
}

extension Bytes {
  fileprivate mutating func resize(to size: Int) {
    guard size > count else { return removeLast(count - size) }
    append(contentsOf: Data(count: size - count))
  }

  fileprivate mutating func overwrite(with bytes: Bytes, at offset: Int) {
    if offset == 0 && bytes.count >= count { return self = bytes }
    if offset + bytes.count > count { resize(to: offset + bytes.count) }
    withUnsafeMutableBytes { _ = memcpy($0.start + offset, bytes, bytes.count) }
  }
}
