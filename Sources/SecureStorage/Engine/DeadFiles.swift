import Foundation

/// A write-once file on the disk.
struct StoredFile: Sendable {
  let id: FileID
  let kind: FileID.Kind
  let size: Int
}

extension Entry {
  var storedFile: StoredFile { StoredFile(id: file, kind: .entity, size: fileSize) }
}

/// The files that this handle's commits replaced, from then until they are removed or written over.
///
/// Renaming a dead file and writing over it costs about half of removing one and creating another. A
/// reader that still has it open fails to authenticate it, and then finds that the catalog has moved on.
final class DeadFiles: Sendable {
  private static let smallestParallelRemoval: Int = 128

  private struct Shape: Hashable {
    let kind: FileID.Kind
    let size: Int
  }

  private struct State {
    /// A snapshot may still read these.
    var waiting: [StoredFile] = []
    /// Nobody will read these again.
    var spares: [Shape: [StoredFile]] = [:]
    var spareBytes: Int = 0
  }

  private let layout: Layout
  private let spareLimit: Int
  private let state: Locked<State> = Locked(State())

  init(layout: Layout, spareLimit: Int) {
    self.layout = layout
    self.spareLimit = spareLimit
  }

  var isWaiting: Bool { state.withLock { !$0.waiting.isEmpty } }

  var all: [FileID] { state.withLock { ($0.waiting + $0.spares.values.joined()).map(\.id) } }

  /// Only once the commit that replaced them is durable.
  func add(_ files: [StoredFile]) { state.withLock { $0.waiting += files } }

  /// Only under the journal lock, and when no snapshot is open. A file that cannot be removed stays listed.
  func release(keepingSpares: Bool) throws {
    try state.withLock { state in
      if !keepingSpares { state = State(waiting: state.waiting + state.spares.values.joined()) }
      if !keepingSpares, state.waiting.count >= Self.smallestParallelRemoval {
        // Removing a synced file mostly waits for the disk. Whatever fails is tried again below.
        let isRemoved = try parallelMap(state.waiting) { [layout] in
          (try? layout.remove($0.id, $0.kind)) != nil
        }
        state.waiting = zip(state.waiting, isRemoved).filter { !$1 }.map(\.0)
      }
      while let file = state.waiting.last {
        if keepingSpares && state.spareBytes + file.size <= spareLimit {
          state.spares[Shape(kind: file.kind, size: file.size), default: []].append(file)
          state.spareBytes += file.size
        } else {
          try layout.remove(file.id, file.kind)
        }
        state.waiting.removeLast()
      }
    }
  }

  /// Needs no lock on the store, since nobody reads a spare, and so keeps no writer waiting.
  func removeSpares() throws {
    for shape in state.withLock({ Array($0.spares.keys) }) {
      while let spare = popSpare(shape) {
        do { try layout.remove(spare.id, spare.kind) } catch {
          add([spare])
          throw error
        }
      }
    }
  }

  /// After a sweep, which removed them all.
  func forgetAll() { state.withLock { $0 = State() } }

  /// Writes a new file, unsynced, over a spare of its size if there is one. A failure leaves no such file.
  func write(_ file: SealedFile, as kind: FileID.Kind = .entity) throws {
    let (directory, name) = (layout.directory(of: kind), file.id.name(kind))
    guard let spare = takeSpare(Shape(kind: kind, size: file.bytes.count), renamingTo: name) else {
      try directory.create(name, holding: file.bytes)
      return
    }
    do { try spare.write(file.bytes) } catch {
      try? directory.remove(name)
      throw error
    }
  }

  private func popSpare(_ shape: Shape) -> StoredFile? {
    state.withLock { state in
      guard let spare = state.spares[shape]?.popLast() else { return nil }
      state.spareBytes -= shape.size
      return spare
    }
  }

  private func takeSpare(_ shape: Shape, renamingTo name: String) -> File? {
    guard let oldName = popSpare(shape)?.id.name(shape.kind) else { return nil }
    let directory = layout.directory(of: shape.kind)
    // A second link is somebody's copy of the store, which must keep its bytes.
    if let file = try? directory.open(oldName, for: .updating), let status = try? file.status(),
      status.kind == .file, status.linkCount == 1, status.size == shape.size, status.permissions == 0o600,
      (try? directory.rename(oldName, to: name, replacing: true)) != nil
    {
      return file
    }
    try? directory.remove(oldName)
    return nil
  }
}
