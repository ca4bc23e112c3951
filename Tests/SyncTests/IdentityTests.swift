import Foundation
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

@Suite struct IdentityTests {
  let folder: Folder
  let first: Device
  let second: Device
  let identity: DeviceIdentity
  var files: FileManager { .default }

  init() throws {
    folder = try Folder()
    (first, second) = try folder.pair()
    identity = try first.identity
    try first.put("k", "0")
    try syncAll([first, second])
  }

  func repair(_ plan: RepairPlan) throws {
    try SecureStore.repair(at: first.place.directory, keyFile: first.place.keyFile, plan: plan)
  }

  /// Saves these directories, lets the store send an edit, and puts them back.
  func rollBack(_ names: [String], then finish: () throws -> Void = {}) throws {
    let scratch = first.place.scratch
    try first.whileClosed {
      for name in names { try files.copyItem(at: scratch[name], to: scratch[name + ".old"]) }
    }
    try first.put("forgotten", "1")
    try syncAll([first, second])
    try first.whileClosed {
      for name in names {
        try files.removeItem(at: scratch[name])
        try files.moveItem(at: scratch[name + ".old"], to: scratch[name])
      }
      try finish()
    }
  }

  func expectNewIdentityAndConvergence(of device: Device, on keys: [String]) throws {
    #expect(try device.identity != identity)
    try introduce(device, to: [second])
    try syncAll([device, second])
    #expect(try device.store.keys() == keys && second.store.keys() == keys)
  }

  @Test func anIdentityIsOneLineThatSurvivesMailButNotTypos() throws {
    let line = identity.description
    for spelling in [line, "\u{FEFF} \(line.uppercased())\r\n", "\(line.prefix(70))\n\(line.dropFirst(70))"] {
      #expect(try DeviceIdentity(spelling) == identity)
    }
    let typo = line.prefix(20) + (line.dropFirst(20).first == "0" ? "1" : "0") + line.dropFirst(21)
    let lowOrder = DeviceIdentity(keys: identity.signingKey + Bytes(repeating: 0, count: 32)).description
    for text in [
      "", String(typo), String(line.dropLast(2)), line + "00", identity.id, "age1" + line.dropFirst(9),
      lowOrder,
    ] {
      #expect(failure { try DeviceIdentity(text) }?.code == .invalidArgument, "\(text)")
    }
  }

  @Test func theIdentityOutlivesARotationAndIsNoPlainEntity() throws {
    try first.put("k", "1")
    try first.store.rotate()
    _ = try first.store.forgetRetiredKeys()
    try first.whileClosed {}
    #expect(try first.identity == identity && first.sync().sent == 1 && first.warnings.withLock { $0 } == [])
    let seed = try #require(
      try first.replicator.reading {
        try ChangeNotes.deviceSeed.read(from: $0.reader, in: first.store.opened().database)
      })
    #expect(try !first.holds(seed.withUnsafeBytes(\.hex)))
  }

  @Test func aCopyTakesANewIdentityAndTheOriginalKeepsItsOwn() throws {
    let place = try ScratchStore()
    try first.whileClosed {
      for name in ["store", "keys"] {
        try files.copyItem(at: first.place.scratch[name], to: place.scratch[name])
      }
    }
    let copy = try Device(at: place)
    try copy.put("k", "1")
    try first.put("k", "2")
    try copy.sync()
    #expect(copy.warnings.withLock { $0.map(\.code) } == [.identityChanged])
    try expectNewIdentityAndConvergence(of: copy, on: ["k"])
    try syncAll([first, second, copy])
    #expect(try first.identity == identity && second.conflicts()["k"]?.sorted() == ["1", "2"])
    let entries = try second.store.auditEntries().map(\.id)
    #expect(Set(entries).count == entries.count)
  }

  @Test func aRestoredStoreIsANewDeviceWhoseOldRecordsLose() throws {
    try first.put("deleted", "0")
    try first.put("erased", "0")
    try syncAll([first, second])
    let (backup, secret) = (folder.scratch["backup"], try AgeTool())
    _ = try first.store.backup(to: .file(backup), for: .recipients([secret.recipient]))
    try second.put("k", "1")
    try second.store.delete(forKey: "deleted")
    try second.store.erase(keys: ["erased"])

    let place = try ScratchStore()
    try SecureStore.restore(
      from: .file(backup), secret: .identity(secret.identity), to: place.directory, keyFile: place.keyFile
    )
    .store.close()
    let restored = try Device(at: place)
    #expect(
      try restored.replicator.shares().isEmpty
        && !restored.store.opened().database.write { try restored.store.opened().changeNotes.areOn(in: $0) })
    try folder.join(restored, with: [])
    try introduce(restored, to: [second])
    try syncAll([restored, second])
    // Nothing shows that the restored record is the one that was erased, so it waits, and does not spread.
    #expect(try second.store.keys() == ["k"] && restored.replicator.waitingChanges().map(\.key) == ["erased"])
    try restored.replicator.resolve(key: "erased", keeping: Conflict.Version.incoming)
    try expectNewIdentityAndConvergence(of: restored, on: ["k"])
    #expect(try restored.conflicts() == ["k": ["1", "0"], "deleted": ["deleted", "0"]])
  }

  @Test func anAcceptedRollbackTakesANewIdentity() throws {
    try rollBack(["store"]) { try repair(RepairPlan(acceptsRollback: true)) }
    try first.put("new", "2")
    try expectNewIdentityAndConvergence(of: first, on: ["forgotten", "k", "new"])
  }

  @Test func aRollbackThatTookTheAnchorAlongShowsOnTheRemote() throws {
    try rollBack(["store", "keys"])
    try first.put("forgotten", "2")
    let before = try folder.files
    try first.sync()
    #expect(try folder.files.filter { before[$0.key] != nil } == before)
    try expectNewIdentityAndConvergence(of: first, on: ["forgotten", "k"])
    #expect(try second.conflicts()["forgotten"]?.sorted() == ["1", "2"])
  }

  @Test func aRebuiltCatalogLosesNoVersionAndDeletesNothing() throws {
    try first.put("k", "1")
    try second.put("k", "2")
    try syncAll([first, second])
    let winner = try first.get("k")
    try first.put("unsent", "3")
    try first.whileClosed { try repair(RepairPlan(rebuildsCatalog: true)) }
    _ = try first.identity
    #expect(try first.get("k") == winner && first.conflicts()["k"]?.sorted() == ["1", "2"])
    try expectNewIdentityAndConvergence(of: first, on: ["k", "unsent"])
    #expect(try second.get("k") == winner && Set(second.conflicts()["k"] ?? []) == ["1", "2"])
  }

  @Test func aRebuildLetsNoLoserPushOutTheRecordThatWon() throws {
    try first.store.addIndex(Index("badge", field: "badge", isUnique: true))
    try first.put("a", #"{"badge":1}"#)
    try second.put("b", #"{"badge":1}"#)
    try syncAll([first, second])
    try first.whileClosed { try repair(RepairPlan(rebuildsCatalog: true)) }
    try expectNewIdentityAndConvergence(of: first, on: ["a", "k"])
    #expect(try Array(second.conflicts().keys) == ["b"])
  }

  @Test(arguments: [true, false], [true, false])
  func aKeyThatWasOnceErasedIsLikeAnyOtherAfterARecovery(isRestore: Bool, erasesAgain: Bool) throws {
    try second.store.erase(keys: ["k"])
    try second.put("k", "1")
    try syncAll([second, first])
    var recovered = first
    if isRestore {
      let (backup, secret, place) = (folder.scratch["backup"], try AgeTool(), try ScratchStore())
      _ = try first.store.backup(to: .file(backup), for: .recipients([secret.recipient]))
      try SecureStore.restore(
        from: .file(backup), secret: .identity(secret.identity), to: place.directory, keyFile: place.keyFile
      )
      .store.close()
      recovered = try Device(at: place)
      try folder.join(recovered, with: [])
    } else {
      try first.whileClosed { try repair(RepairPlan(rebuildsCatalog: true)) }
    }
    if erasesAgain { try recovered.store.erase(keys: ["k"]) } else { try recovered.put("k", "2") }
    if erasesAgain {
      // The recovered store cannot say which record it erased, so the other device asks.
      try introduce(recovered, to: [second])
      try syncAll([recovered, second])
      #expect(try recovered.get("k") == nil && second.replicator.waitingChanges().map(\.cause) == [.erasure])
      try second.replicator.resolve(key: "k", keeping: Conflict.Version.incoming)
    }
    try expectNewIdentityAndConvergence(of: recovered, on: erasesAgain ? [] : ["k"])
    #expect(try second.conflicts()["k"]?.sorted() == (erasesAgain ? nil : ["1", "2"]))
  }

  @Test func aRecordThatARepairDropsIsNotDeletedElsewhereAndComesBack() throws {
    let file = first.place.directory.appending(path: try #require(try first.store.info(forKey: "k")).file)
    try first.whileClosed {
      try ScratchStore.flip(file)
      try repair(RepairPlan(drops: ["k"]))
    }
    try syncAll([first, second])
    #expect(try first.get("k") == nil && second.get("k") == "0")
    try second.sync(snapshot: true)
    #expect(try first.sync().received == 1 && first.get("k") == "0" && first.identity == identity)
  }
}
