import DiskSimulator
import Foundation
import Primitives
import SecureStorage

extension Promises {
  /// Starts the machine from `image`, and throws unless every promise holds. The checks that write to the
  /// store are made only if `isThorough`, so that most images are judged as recovery alone leaves them.
  func check(_ image: DiskState, tuning: Tuning, isThorough: Bool) throws {
    try checkFiles(of: image.cache)
    guard existence == .undecided || existence == .present else { return }
    let disk = SimulatedDisk(image)
    let warnings = Locked<[StoreError]>([])
    var options = StoreOptions { warning in
      if warning.code != .droppedFilesRemain { warnings.withLock { $0.append(warning) } }
    }
    options.tuning = tuning
    options.tuning.backgroundWriteBytes = .max
    if let unfinishedRepair { try finish(unfinishedRepair, on: disk, options, lookingFirst: isThorough) }

    let store = try openOrMake(on: disk.startProcess(), options)
    let found = try store.contents()
    try require(found)
    let chunks = try store.opened().database.read {
      try $0.catalog.entities(of: Keyspaces.chunk).take().count
    }
    try BrokenPromise.unless(
      chunks == found.chunkCount, "There are \(chunks) chunks, not \(found.chunkCount).")
    if generation > 1 {
      try BrokenPromise.unless(try store.status().keyGeneration >= generation, "A rotation was undone.")
    }
    if isThorough { try checkInUse(store) }
    let verification = try store.verify()
    try store.close()
    try BrokenPromise.unless(verification.isSound, "verify finds \(verification.problems)")
    try BrokenPromise.unless(warnings.withLock(\.isEmpty), "The store warns: \(warnings.withLock { $0 })")
    try checkKeptFiles(of: disk.state.cache)
    // Closing may have changed what is live, and then only a second look can tell.
    if !Self.holdsOnlyLiveFiles(disk, verification) {
      options.isReadOnly = true
      let again = try Self.open(on: disk.startProcess(), creating: false, options).verify()
      try BrokenPromise.unless(
        again.isSound && Self.holdsOnlyLiveFiles(disk, again), "The closed store holds orphans: \(again)")
    }
  }

  /// A store in the middle of a repair is refused or right, and repeating the repair finishes it.
  private func finish(_ plan: RepairPlan, on disk: SimulatedDisk, _ options: StoreOptions, lookingFirst: Bool)
    throws
  {
    if lookingFirst {
      var options = options
      options.onWarning = { _ in }
      do {
        let store = try Self.open(on: disk.startProcess(), creating: false, options)
        defer { try? store.close() }
        try require(store.contents())
        // An interrupted rebuild may leave the old catalog in use, and then has nothing to log.
        if plan.acceptsRollback { try checkInUse(store, saving: false) }
      } catch  where error.has(category: .integrity) {}
    }
    try Self.repair(plan, on: disk.startProcess(), options)
  }

  private func checkInUse(_ store: SecureStore, saving: Bool = true) throws {
    for (type, count) in auditCounts {
      let found = try store.auditEntries(matching: AuditQuery(types: [type])).count
      try BrokenPromise.unless(found >= count, "The audit log has \(found) of \(count) entries of \(type).")
    }
    for owner in Owner.allCases {
      let records = owner.records(in: store)
      let found = try records.find(where: [Filter("step", .greaterOrEqual, 0)]).map(\.key)
      try BrokenPromise.unless(
        try found == records.keys(withPrefix: "record."), "A search of \(owner)'s records finds \(found).")
    }
    guard saving else { return }
    let revision = try store.save(1, forKey: "after the crash")
    try BrokenPromise.unless(revision > lastRevision, "The revision \(revision) is given out again.")
  }

  private func checkFiles(of tree: FileTree) throws {
    let keys = tree.files(below: Self.keysPath)
    try BrokenPromise.unless(keyFile == nil || keys[Self.keyName] == keyFile, "The key file lost a change.")
    try BrokenPromise.unless(
      existence != .destroyed || keys[Self.keyName] == nil, "The destroyed key is back.")
    let state = tree.files(below: Self.statePath)
    try BrokenPromise.unless(
      !hasAnchor || state.keys.contains { $0.hasSuffix(".anchor") }, "The anchor is lost.")
    guard !gone.isEmpty else { return }
    for (name, content) in tree.filesInUse {
      try BrokenPromise.unless(gone.isDisjoint(with: content.blockStarts), "Erased data is back in \(name).")
    }
  }

  private func checkKeptFiles(of tree: FileTree) throws {
    guard !kept.isEmpty else { return }
    let setAside = tree.files(below: Self.storePath).filter { $0.key.isSetAside }
    try BrokenPromise.unless(
      kept.isSubset(of: setAside.values.map(\.firstBlockStart)),
      "A file that a repair gave up is not set aside.")
  }

  private static func holdsOnlyLiveFiles(_ disk: SimulatedDisk, _ verification: Verification) -> Bool {
    let names = disk.state.cache.filesInUse.keys
    let others = names.filter { !$0.hasSuffix(".enc") && !$0.hasSuffix(".page") }
    return verification.strays.allSatisfy(\.isSetAside)
      && names.count { $0.hasSuffix(".enc") } == verification.checked
      && others.sorted() == ["catalog/head", "catalog/journal", "catalog/lock", "store.json"]
  }
}

extension FileTree {
  /// The store's files, but for those that a repair set aside, which no erasure or rotation touches.
  var filesInUse: [String: Bytes] { files(below: Promises.storePath).filter { !$0.key.isSetAside } }
}

extension String {
  fileprivate var isSetAside: Bool { hasSuffix(".dropped") }
}

extension Bytes {
  private static let blockStartLength: Int = 24

  var firstBlockStart: Bytes { Bytes(prefix(Self.blockStartLength)) }

  /// The first bytes of each whole block, which tell encrypted blocks apart. Blank blocks are left out.
  var blockStarts: [Bytes] {
    let blank = Bytes(repeating: 0, count: Self.blockStartLength)
    return stride(from: 0, through: count - 4096, by: 4096)
      .map { Bytes(self[$0..<$0 + Self.blockStartLength]) }.filter { $0 != blank }
  }
}
