import Primitives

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
final class DeadFiles: Sendable {
  private static let smallestParallelRemoval: Int = 128

  private struct Shape: Hashable {
    let kind: FileID.Kind
    let size: Int
  }

  private struct State {
    /// A reader may still read these.
    var waiting: [(file: StoredFile, mayBeSpare: Bool)] = []
    /// Nobody will read these again.
    var spares: [Shape: [StoredFile]] = [:]
    var spareBytes: Int = 0

    var all: [StoredFile] { waiting.map(\.file) + spares.values.joined() }
  }

  private let layout: Layout
  private let spareLimit: Int
  private let state: Locked<State> = Locked(State())

  init(layout: Layout, spareLimit: Int) {
    self.layout = layout
    self.spareLimit = spareLimit
  }

  var isWaiting: Bool { state.withLock { !$0.waiting.isEmpty } }

  var all: [FileID] { state.withLock { $0.all.map(\.id) } }

  /// Only once the commit that replaced them is durable.
  func add(_ files: [StoredFile], mayBeSpares: Bool = true) {
    state.withLock { $0.waiting += files.lazy.map { ($0, mayBeSpares) } }
  }

  /// Only when no reader is open. A file that cannot be removed stays listed.
  func release(keepingSpares: Bool, holding _: JournalLock) throws {
    var unwanted: [StoredFile] = state.withLock { state in
      guard keepingSpares else {
        defer { state = State() }
        return state.all
      }
      var unwanted: [StoredFile] = []
      while let (file, mayBeSpare) = state.waiting.popLast() {
        guard mayBeSpare, state.spareBytes + file.size <= spareLimit else {
          unwanted.append(file)
          continue
        }
        state.spares[Shape(kind: file.kind, size: file.size), default: []].append(file)
        state.spareBytes += file.size
      }
      return unwanted
    }
    defer { if !unwanted.isEmpty { add(unwanted, mayBeSpares: false) } }
    if unwanted.count >= Self.smallestParallelRemoval {
      // Removing a durable file mostly waits for the disk. Whatever fails is tried again below.
      let isRemoved = try parallelMap(unwanted) { [layout] in (try? layout.remove($0.id, $0.kind)) != nil }
      unwanted = zip(unwanted, isRemoved).filter { !$1 }.map(\.0)
    }
    while let file = unwanted.last {
      try layout.remove(file.id, file.kind)
      unwanted.removeLast()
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

  /// Where `work` finds the disk full, the spares go, so that they are not what stops the next attempt.
  func givingUpSparesIfFull<Result>(_ work: () throws -> Result) throws -> Result {
    do { return try work() } catch  where error.has(.diskFull) {
      try? removeSpares()
      throw error
    }
  }

  /// After a sweep, which removed them all.
  func forgetAll() { state.withLock { $0 = State() } }

  func takeSpare(_ kind: FileID.Kind, size: Int) -> StoredFile? { popSpare(Shape(kind: kind, size: size)) }

  private func popSpare(_ shape: Shape) -> StoredFile? {
    state.withLock { state in
      guard let spare = state.spares[shape]?.popLast() else { return nil }
      state.spareBytes -= shape.size
      return spare
    }
  }
}
