import Foundation
import Primitives
import TestSupport

/// A `MemoryFileSystem` as the page cache of a disk that can fill up, fail and lose power.
///
/// Programs reach it through `startProcess()`. `state` can be taken at any call and is a value, so one run
/// gives the crash images of all its calls.
package final class SimulatedDisk: @unchecked Sendable {
  /// A system call that changes what is on the disk, or on its way there.
  package enum Call: Hashable, Sendable {
    case makeDirectory, removeDirectory, create, rename, remove, write, truncate, setPermissions
    case fsync(purpose: String)
  }

  package enum Outcome: Sendable {
    case proceed
    /// A write fails halfway, an fsync makes the kernel forget the pages, and any other call does nothing.
    case fail(Int32)
    /// The call claims success and does nothing.
    case skip
    /// The process dies, in the middle of a write or before any other call.
    case kill
  }

  /// A system call that only looks at the disk.
  package enum Lookup: Hashable, Sendable {
    case open(String)
    case read(count: Int)
    case list, status, resolve
  }

  package enum LookupOutcome: Sendable {
    case proceed
    case fail(Int32)
    /// A read gives at most this many bytes, and at least one. Any other call proceeds.
    case short(Int)
  }

  private static let blockSize: Int = 4096

  /// Without it, an fsync of the whole file system claims success and does nothing, as on FUSE.
  let syncsInBulk: Bool
  let cache: MemoryFileSystem
  let scheduler: SeededScheduler
  let lock: NSRecursiveLock = NSRecursiveLock()
  private let disk: Locked<DiskState>
  private var random: SeededGenerator
  private var decide: (Call) -> Outcome = { _ in .proceed }
  private var decideLookup: (Lookup) -> LookupOutcome = { _ in .proceed }
  private var freeBlocks: Int = .max
  /// Directories that are open, and whether each has yet to report a failed write-back to an fsync in bulk.
  private var owesReportInBulk: [Int32: Bool] = [:]
  private var filesOwingReport: Set<FileTree.NodeID> = []
  private var lateReports: Int = 0

  package init(_ state: DiskState = DiskState(), seed: UInt64 = 0, syncsInBulk: Bool = true) {
    self.syncsInBulk = syncsInBulk
    scheduler = SeededScheduler(seed: ~seed)
    let disk = Locked(state)
    // Numbers that only the disk still knows must not be given to new files.
    var tree = state.cache
    if let last = state.durable.nodes.keys.max(), tree.nodes[last] == nil {
      tree.nodes[last] = FileTree.Node(isDirectory: false)
    }
    cache = MemoryFileSystem(tree) { change, node in disk.withLock { $0.record(change, to: node) } }
    self.disk = disk
    random = SeededGenerator(seed: seed)
  }

  /// A new disk made from this state is the machine after all its processes were killed.
  package var state: DiskState {
    lock.withLock {
      var state = disk.withLock { $0 }
      state.cache = cache.tree
      return state
    }
  }

  package func startProcess() -> SimulatedProcess { SimulatedProcess(on: self) }

  /// Whether the calling thread is one that a process started with `startInBackground`.
  package var isInBackground: Bool { scheduler.isInBackground }

  /// Whether such a thread has work left.
  package var hasBackgroundWork: Bool { scheduler.hasWork }

  package func finishBackgroundWork() { scheduler.finishAll() }

  /// Makes all that is in the cache durable.
  package func syncEverything() { lock.withLock { fsync(nil) } }

  /// Loses all pages that wait for the disk, and lets another program's `syncfs` be the first to hear of it.
  /// As on Linux, each file says so to its next fsync, and so does each directory that is open now to its next
  /// fsync in bulk. A directory that is opened later says nothing.
  package func failWriteBack() {
    lock.withLock {
      filesOwingReport.formUnion(disk.withLock { $0.failFsync(nil, using: &random) })
      owesReportInBulk = owesReportInBulk.mapValues { _ in true }
    }
  }

  /// How many fsyncs have failed because of an earlier write-back.
  package var lateReportCount: Int { lock.withLock { lateReports } }

  /// Has `decide` rule on each call before it is made.
  package func intercept(_ decide: @escaping (Call) -> Outcome) { lock.withLock { self.decide = decide } }

  /// Has `decide` rule on each call that only reads.
  package func interceptLookups(_ decide: @escaping (Lookup) -> LookupOutcome) {
    lock.withLock { decideLookup = decide }
  }

  /// Lets files grow by only so many more blocks, or with nil without limit. Overwriting still works, and
  /// what is freed goes to somebody else.
  package func limitSpace(toBlocks blocks: Int?) { lock.withLock { freeBlocks = blocks ?? .max } }

  // MARK: For processes, which hold the lock

  func outcome(of call: Call) -> Outcome { decide(call) }

  func outcome(of lookup: Lookup) -> LookupOutcome { decideLookup(lookup) }

  func fsync(_ node: FileTree.NodeID?) { disk.withLock { $0.fsync(node) } }

  func failFsync(_ node: FileTree.NodeID?) { disk.withLock { _ = $0.failFsync(node, using: &random) } }

  func setOpen(_ directory: Int32, _ isOpen: Bool) { owesReportInBulk[directory] = isOpen ? false : nil }

  /// Fails once if a write-back has. `node` is nil for an fsync in bulk.
  func reportFailedWriteBack(to descriptor: Int32, of node: FileTree.NodeID?) throws(Errno) {
    let isOwed =
      node.map { filesOwingReport.remove($0) != nil }
      ?? (owesReportInBulk.updateValue(false, forKey: descriptor) == true)
    guard isOwed else { return }
    lateReports += 1
    throw Errno(EIO)
  }

  /// Takes the blocks for a file to grow to `size`, and returns the size that it can reach.
  func allocate(_ file: Int32, upTo size: Int) throws(Errno) -> Int {
    let held = (try cache.status(file).size + Self.blockSize - 1) / Self.blockSize
    let granted = min(max(0, (size + Self.blockSize - 1) / Self.blockSize - held), freeBlocks)
    freeBlocks -= granted
    return min(size, (held + granted) * Self.blockSize)
  }
}
