import DiskSimulator
import Foundation
import Primitives
import SecureStorage

/// Each action loosens the promises before it calls the store, and tightens them once the call has returned.
extension Machine {
  private static let keys = (0..<14).map { "record.\($0)" }

  func perform(_ step: Workload.Step) throws {
    switch step.action {
    case .open: _ = try handle(step)
    case .close: try handles.removeValue(forKey: step.process)?.store.close()
    case .kill: handles[step.process]?.process.kill()
    case .losePower: break
    case .save(let count): try save(count, in: handle(step))
    case .delete: try delete(in: handle(step))
    case .erase: try erase(in: handle(step))
    case .log: try handle(step).store.log(AuditEvent(.dataAccessed))
    case .rotate: try rotate(handle(step))
    case .changeSlots: try changeSlots(of: handle(step))
    case .forgetKeys: try forgetKeys(of: handle(step))
    case .destroy: try destroy()
    }
  }

  private func handle(_ step: Workload.Step) throws -> Handle {
    if let handle = handles[step.process] { return handle }
    let process = disk.startProcess()
    let store = try Promises.open(on: process, creating: promises.existence == .undecided, options)
    let handle = Handle(process: process, store: store)
    handles[step.process] = handle
    if try store.status().hasRollbackProtection, step.fault == nil { promises.hasAnchor = true }
    // Beside another handle, a reader may rightly be behind a frame whose writer died.
    if handles.count == 1 { try observe(handle) }
    promises.existence = .present
    return handle
  }

  /// What a reader has seen must not be taken back, so reading settles a commit of unknown outcome.
  private func observe(_ handle: Handle) throws {
    let found = try handle.store.allRecords()
    try promises.require(found)
    if !hasWarnings { promises.records = [found] }
  }

  // MARK: Records

  private func commit(_ changes: [(key: String, json: Data?)], in handle: Handle, _ call: () throws -> Void)
    throws
  {
    let before = promises.records
    let after = Set(before.map { changes.reduce(into: $0) { $0[$1.key] = $1.json } })
    promises.records = before.union(after)
    do { try call() } catch {
      if !error.has(.syncFailed) && !handle.process.isDead { promises.records = before }
      throw error
    }
    promises.records = after
  }

  private func save(_ count: Int, in handle: Handle) throws {
    let keys = Self.keys.shuffled(using: &random)
    var changes: [(key: String, json: Data?)] = keys.prefix(count).map { key in
      let padding = String(repeating: "x", count: random.chance(0.1) ? 5000 : random.below(40))
      return (key, Data("\"\(stepIndex) \(padding)\"".utf8))
    }
    if count > 1 { changes += keys.suffix(random.below(3)).map { ($0, nil) } }
    try commit(changes, in: handle) {
      if count == 1, let json = changes[0].json {
        try handle.store.saveJSON(json, forKey: changes[0].key)
        return
      }
      try handle.store.transaction { transaction in
        for (key, json) in changes {
          if let json {
            try transaction.saveJSON(json, forKey: key)
          } else {
            try transaction.delete(forKey: key)
          }
        }
      }
    }
    if promises.records.count > 1 { try observe(handle) }
  }

  private func presentKey() -> String? {
    Self.keys.filter { key in promises.records.allSatisfy { $0[key] != nil } }.randomElement(using: &random)
  }

  private func delete(in handle: Handle) throws {
    guard let key = presentKey() else { return }
    try commit([(key, nil)], in: handle) { try handle.store.delete(forKey: key) }
  }

  /// Whatever is not live after an erasure must be gone for good: the record, old pages and old frames.
  private func erase(in handle: Handle) throws {
    guard let key = presentKey(), let file = try handle.store.info(forKey: key)?.file else { return }
    let before = storeFiles
    let old = promises.records
    do {
      try commit([(key, nil)], in: handle) { try handle.store.erase(keys: [key]) }
    } catch {
      // The commit may stand although the removal of the copies has failed.
      promises.records.formUnion(old.map { $0.filter { $0.key != key } })
      throw error
    }
    let after = storeFiles
    promises.gone.formUnion(sealedBlocks(of: before.filter { after[$0.key] == nil || $0.key == file }))
    promises.gone.formUnion(frames(of: before))
  }

  // MARK: Keys

  private func changingKeyFile(_ change: () throws -> Void) throws {
    let before = disk.state.cache.files(below: Promises.keysPath)[Promises.keyName]
    let promised = promises.keyFile
    promises.keyFile = nil
    try change()
    let after = disk.state.cache.files(below: Promises.keysPath)[Promises.keyName]
    promises.keyFile = after == before ? promised : after
  }

  private func rotate(_ handle: Handle) throws {
    let before = storeFiles
    try changingKeyFile {
      let rotation = try handle.store.rotate()
      promises.generation = rotation.keyGeneration
      if !rotation.wasResumed { promises.gone.formUnion(sealedBlocks(of: before) + frames(of: before)) }
    }
  }

  private func changeSlots(of handle: Handle) throws {
    try changingKeyFile {
      if try handle.store.slots().count == 1 {
        try handle.store.addSlot(.passphrase(Secret("a passphrase"), cost: .cheapest))
      } else {
        try handle.store.removeSlot("passphrase")
      }
    }
  }

  private func forgetKeys(of handle: Handle) throws {
    do { try changingKeyFile { try handle.store.forgetRetiredKeys() } } catch  where error.has(.keyInUse) {}
  }

  private func destroy() throws {
    promises = Promises(existence: .beingDestroyed)
    var options = options
    options.fileSystem = disk.startProcess()
    options.stateDirectory = URL(filePath: Promises.statePath)
    try SecureStore.destroy(
      at: URL(filePath: Promises.storePath),
      keyFile: URL(filePath: "\(Promises.keysPath)/\(Promises.keyName)"),
      options: options)
    promises.existence = .destroyed
  }

  // MARK: Files

  private var storeFiles: [String: Bytes] { disk.state.cache.files(below: Promises.storePath) }

  private func sealedBlocks(of files: [String: Bytes]) -> [Bytes] {
    files.filter { $0.key != "catalog/journal" }.flatMap(\.value.blockStarts)
  }

  private func frames(of files: [String: Bytes]) -> [Bytes] {
    Bytes(files["catalog/journal", default: []].dropFirst(4096)).blockStarts
  }
}
