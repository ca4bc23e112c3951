import Foundation

/// The files that this handle's commits replaced, from then until they are removed or written over.
final class DeadFiles: Sendable {
  private struct State {
    /// A snapshot may still read these.
    var entities: [(id: FileID, size: Int)] = []
    var pages: [FileID] = []
    /// Nobody will read these again. By size.
    var spares: [Int: [FileID]] = [:]
    var spareBytes: Int = 0
  }

  private let layout: Layout
  private let pages: PageFiles
  private let spareLimit: Int
  private let state: Locked<State> = Locked(State())

  init(layout: Layout, pages: PageFiles, spareLimit: Int) {
    self.layout = layout
    self.pages = pages
    self.spareLimit = spareLimit
  }

  var isWaiting: Bool { state.withLock { !$0.entities.isEmpty || !$0.pages.isEmpty } }

  var all: [FileID] { state.withLock { $0.entities.map(\.id) + $0.pages + $0.spares.values.joined() } }

  /// Only once the commit that replaced them is durable.
  func add(entities: [(id: FileID, size: Int)], pages: [FileID] = []) {
    state.withLock {
      $0.entities += entities
      $0.pages += pages
    }
  }

  /// Only under the journal lock, and when no snapshot is open. A file that cannot be removed stays listed.
  func release(keepingSpares: Bool) throws {
    try state.withLock { state in
      if !keepingSpares {
        state.entities += state.spares.flatMap { size, files in files.map { ($0, size) } }
        (state.spares, state.spareBytes) = ([:], 0)
      }
      while let (id, size) = state.entities.last {
        if keepingSpares && state.spareBytes + size <= spareLimit {
          state.spares[size, default: []].append(id)
          state.spareBytes += size
        } else {
          try layout.store.remove(id.entityName)
        }
        state.entities.removeLast()
      }
      while let id = state.pages.last {
        try pages.remove(id)
        state.pages.removeLast()
      }
    }
  }

  /// After a sweep, which removed them all.
  func forgetAll() { state.withLock { $0 = State() } }

  /// Writes a new entity's file, unsynced, over a spare of its size if there is one.
  func write(_ file: SealedFile) throws {
    let name = file.id.entityName
    guard let spare = takeSpare(size: file.bytes.count, renamingTo: name) else {
      try layout.store.create(name, holding: file.bytes)
      return
    }
    do { try spare.write(file.bytes) } catch {
      try? layout.store.remove(name)
      throw error
    }
  }

  private func takeSpare(size: Int, renamingTo name: String) -> File? {
    let id: FileID? = state.withLock { state in
      guard let id = state.spares[size]?.popLast() else { return nil }
      if state.spares[size]?.isEmpty == true { state.spares[size] = nil }
      state.spareBytes -= size
      return id
    }
    guard let oldName = id?.entityName else { return nil }
    // A second link is somebody's copy of the store, which must keep its bytes.
    if let file = try? layout.store.open(oldName, for: .updating), let status = try? file.status(),
      status.kind == .file, status.linkCount == 1, status.size == size, status.permissions == 0o600,
      (try? layout.store.rename(oldName, to: name, replacing: true)) != nil
    {
      return file
    }
    try? layout.store.remove(oldName)
    return nil
  }
}
