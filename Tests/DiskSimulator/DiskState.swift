import Primitives
import TestSupport

/// A machine's files at one moment: what programs see, what is safely on the disk, and the changes between.
package struct DiskState: Sendable {
  struct Pending: Sendable {
    let change: FileTree.Change
    let node: FileTree.NodeID
  }

  package internal(set) var cache: FileTree
  var durable: FileTree
  var unsynced: [Pending] = []

  /// A machine that has just started, with `tree` on its disk.
  package init(_ tree: FileTree = FileTree()) {
    cache = tree
    durable = tree
  }

  /// One of the states that a power cut now could leave.
  ///
  /// Each not yet fsynced change arrives, is lost or, if it is a write, is torn, whatever became of those before it:
  /// so they are also reordered. A rename is atomic, and bytes outside a write are never harmed.
  package func afterPowerLoss(using random: inout SeededGenerator) -> DiskState {
    // Tossing a coin for each change would almost never lose all of one file and nothing else.
    let loss = [0.1, 0.5, 0.5, 0.9].randomElement(using: &random) ?? 0.5
    var lossByNode: [FileTree.NodeID: Double] = [:]
    var tree = durable
    for pending in unsynced {
      let nodeLoss =
        lossByNode[pending.node] ?? (random.chance(0.4) ? loss : random.chance(loss) ? 1 : 0)
      lossByNode[pending.node] = nodeLoss
      tree.apply(pending, losing: nodeLoss, using: &random)
    }
    return DiskState(tree.withoutUnnamedNodes)
  }

  /// The state that a power cut leaves when nothing not yet fsynced arrives.
  package var afterLosingEverythingUnsynced: DiskState { DiskState(durable.withoutUnnamedNodes) }

  mutating func record(_ change: FileTree.Change, to node: FileTree.NodeID) {
    // The inode exists at once, so that its content can be fsynced before its name is.
    if case .link(_, let child, let isDirectory) = change {
      durable.nodes[child] = FileTree.Node(isDirectory: isDirectory)
    }
    unsynced.append(Pending(change: change, node: node))
  }

  /// Syncs one node, or with nil all of them. Syncing a file does nothing for its name.
  mutating func fsync(_ node: FileTree.NodeID?) {
    for pending in take(where: { node == nil || $0.node == node }) {
      durable.apply(pending.change, to: pending.node)
    }
  }

  /// Linux marks pages clean even when writing them failed: they stay readable, and no later fsync writes them.
  /// Returns the files that had such pages.
  mutating func failFsync(_ node: FileTree.NodeID?, using random: inout SeededGenerator) -> Set<
    FileTree.NodeID
  > {
    let forgotten = take { pending in
      guard case .write = pending.change else { return false }
      return node == nil || pending.node == node
    }
    let loss = random.chance(0.5) ? 1 : 0.5
    for pending in forgotten { durable.apply(pending, losing: loss, using: &random) }
    return Set(forgotten.map(\.node))
  }

  private mutating func take(where isTaken: (Pending) -> Bool) -> [Pending] {
    defer { unsynced.removeAll(where: isTaken) }
    return unsynced.filter(isTaken)
  }
}

extension FileTree {
  private static let sectorSize: Int = 512

  /// Every file below an absolute path, by its path from there.
  package func files(below path: String) -> [String: Bytes] {
    guard let top = try? find(path).id else { return [:] }
    var files: [String: Bytes] = [:]
    for (name, id) in nodes[top]?.names ?? [:] {
      guard let node = nodes[id] else { continue }
      if !node.isDirectory { files[name] = node.content }
      for (inner, content) in node.isDirectory ? self.files(below: "\(path)/\(name)") : [:] {
        files["\(name)/\(inner)"] = content
      }
    }
    return files
  }

  fileprivate var withoutUnnamedNodes: FileTree {
    var tree = self
    tree.nodes = nodes.filter { $0.value.linkCount > 0 }
    return tree
  }

  fileprivate mutating func apply(
    _ pending: DiskState.Pending, losing loss: Double, using random: inout SeededGenerator
  ) {
    guard random.chance(loss) else { return apply(pending.change, to: pending.node) }
    guard case .write(let bytes, let offset) = pending.change, random.chance(0.5) else { return }
    tear(bytes, at: offset, in: pending.node, using: &random)
  }

  /// Each sector of the write ends up old, new, new only at one end, or garbled.
  private mutating func tear(
    _ bytes: Bytes, at offset: Int, in node: NodeID, using random: inout SeededGenerator
  ) {
    let end = offset + bytes.count
    if random.chance(0.5), end > nodes[node]?.content.count ?? 0 { apply(.resize(end), to: node) }
    let harm = random.chance(0.5) ? 0.15 : 0.7
    var start = offset
    while start < end {
      let stop = min(end, (start / Self.sectorSize + 1) * Self.sectorSize)
      var part = start..<stop
      var isGarbled = false
      if random.chance(harm) {
        let cut = start + random.below(stop - start)
        switch random.below(4) {
        case 0: part = start..<start
        case 1: part = start..<cut
        case 2: part = cut..<stop
        default: isGarbled = true
        }
      }
      var written = Bytes(bytes[(part.lowerBound - offset)..<(part.upperBound - offset)])
      if isGarbled { written[random.below(written.count)] ^= 0xA5 }
      if !written.isEmpty { apply(.write(written, offset: part.lowerBound), to: node) }
      start = stop
    }
  }
}

extension SeededGenerator {
  /// True with that probability.
  package mutating func chance(_ probability: Double) -> Bool { Double(next() >> 11) / 0x1p53 < probability }

  /// A number from 0 up to, but not including, `limit`.
  package mutating func below(_ limit: Int) -> Int { Int(next() % UInt64(limit)) }
}
