import DiskSimulator
import Foundation
import Primitives
import Profiles
import SecureStorage

extension Machine {
  func save(_ count: Int, of owner: Owner, in handle: Handle) throws {
    guard promises.contents.allSatisfy({ $0[owner.erasedName] == nil }) else { return }
    let keys = owner.keys.shuffled(using: &random)
    var changes: [(key: String, json: Data?)] = keys.prefix(count).map { key in
      let padding = String(repeating: "x", count: random.chance(0.1) ? 5000 : random.below(40))
      // The model sees a save only by its content, which must therefore differ within a step too.
      return (
        key, Data(#"{"step":\#(stepIndex),"after":\#(promises.lastRevision),"padding":"\#(padding)"}"#.utf8)
      )
    }
    if count > 1 { changes += keys.suffix(random.below(3)).map { ($0, nil) } }
    let records = owner.records(in: handle.store)
    var revision: UInt64 = 0
    try commit(in: handle) { contents in
      for (key, json) in changes { contents[owner.name(of: key)] = json }
    } by: {
      if count == 1, let json = changes[0].json {
        revision = try records.saveJSON(json, forKey: changes[0].key)
        return
      }
      try records.transaction { transaction in
        for (key, json) in changes {
          if let json {
            revision = try transaction.saveJSON(json, forKey: key)
          } else {
            try transaction.delete(forKey: key)
          }
        }
      }
    }
    try BrokenPromise.unless(revision > promises.lastRevision, "The revision \(revision) is given out again.")
    promises.lastRevision = revision
    if promises.contents.count > 1 { try observe(handle) }
  }

  func presentKey(of owner: Owner) -> String? {
    owner.keys.filter { key in promises.contents.allSatisfy { $0[owner.name(of: key)] != nil } }
      .randomElement(using: &random)
  }

  func delete(of owner: Owner, in handle: Handle) throws {
    guard let key = presentKey(of: owner) else { return }
    try commit(in: handle) {
      $0[owner.name(of: key)] = nil
    } by: {
      try owner.records(in: handle.store).delete(forKey: key)
    }
  }

  func changeIndex(in handle: Handle) throws {
    let index = Index.byStep
    // A commit of unknown outcome may have added or removed it.
    let isThere = Set(promises.contents.map { $0[index.nameInContents] != nil })
    guard isThere.count == 1 else { return }
    try commit(in: handle) {
      $0[index.nameInContents] = isThere == [true] ? nil : Data()
    } by: {
      if isThere == [true] {
        try handle.store.removeIndex(named: index.name)
      } else {
        try handle.store.addIndex(index)
      }
    }
  }

  func log(in handle: Handle) throws {
    let type: AuditEventType = "simulated"
    try handle.store.log(AuditEvent(type))
    promises.auditCounts[type, default: 0] += 1
  }

  // MARK: Erasure

  func eraseRecord(of owner: Owner, in handle: Handle) throws {
    guard let key = presentKey(of: owner) else { return }
    try erase([key], of: owner, in: handle) { try owner.records(in: handle.store).erase(keys: [key]) }
    promises.auditCounts[.dataErased, default: 0] += 1
  }

  func erase(_ owner: Owner, in handle: Handle) throws {
    guard let id = owner.id, presentKey(of: owner) != nil else { return }
    try erase(owner.keys, of: owner, andOwner: true, in: handle) { try Accounts(handle.store).erase(id) }
  }

  /// Whatever is not live after an erasure must be gone for good: the records, old pages and old frames.
  func erase(
    _ keys: [String], of owner: Owner, andOwner: Bool = false, in handle: Handle, by call: () throws -> Void
  ) throws {
    let files = try keys.compactMap { try owner.records(in: handle.store).info(forKey: $0)?.file }
    let before = storeFiles
    do {
      try commit(
        in: handle, keepsVersions: false,
        { contents in
          for name in keys.map(owner.name) {
            for name in contents.versionNames(of: name) + [name] { contents[name] = nil }
          }
          if andOwner { contents[owner.erasedName] = Data() }
        }, by: call)
    } catch  where error.saysCommitted && !error.has(.syncFailed) && !handle.process.isDead {
      // The error promises that the same call again finishes the work. Half the time that is left to others.
      guard random.chance(0.5) else { throw error }
      try preparing(call)
    }
    let after = storeFiles
    promiseGone(
      before.filter { after[$0.key] == nil || files.contains($0.key) || $0.key == "catalog/journal" })
  }
}
