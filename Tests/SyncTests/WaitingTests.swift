import Foundation
import SecureStorage
import TestSupport
import Testing

@testable import Sync

/// Changes that a device holds back, and how each ends.
@Suite struct WaitingTests {
  let folder: Folder
  let first: Device
  let second: Device

  init() throws {
    folder = try Folder()
    (first, second) = try folder.pair()
    try first.put("p/1", "0.5")
    try syncAll([first, second])
  }

  func toMilligrams(_ device: Device) throws {
    try device.store.migrate(to: 2) { try $0.convert(Double.self, withPrefix: "p/") { Int($0 * 1000) } }
  }

  @Test(arguments: [Conflict.Version.current, Conflict.Version.incoming])
  func aLateJoinersRecordWaitsForAPerson(choice: String) throws {
    try first.store.erase(keys: ["p/1"])
    try syncAll([first, second])
    let late = try Device()
    try late.put("p/1", "7")
    try folder.join(late, with: [first, second])
    try syncAll([first, second, late])
    #expect(try late.get("p/1") == "7" && first.get("p/1") == nil)
    #expect(try late.sync().waiting.map(\.cause) == [.erasure])
    try late.replicator.resolve(key: "p/1", keeping: choice)
    try syncAll([first, second, late])
    for device in [first, late] {
      #expect(try device.get("p/1") == (choice == Conflict.Version.current ? "7" : nil))
    }
  }

  @Test func aKeyThatIsDeletedAndUsedAgainBetweenTwoSyncsHoldsAnotherRecord() throws {
    try second.store.delete(forKey: "p/1")
    try second.put("p/1", "7")
    try first.store.erase(keys: ["p/1"])
    try syncAll([first, second])
    #expect(try second.get("p/1") == "7" && second.replicator.waitingChanges().map(\.cause) == [.erasure])
  }

  @Test func anErasureByConditionTakesWhatSyncKeepsOfEarlierVersions() throws {
    try first.put("p/1", #""Patient/4""#)
    try syncAll([first, second])
    for (device, value) in [(first, "1"), (second, "2")] { try device.put("p/1", value) }
    try syncAll([first, second])
    for device in [first, second] {
      try device.store.erase(
        ErasureRequest(matching: Query(where: [Filter(expression: "mentions Patient/4")])))
    }
    try syncAll([first, second])
    #expect(try first.replicator.conflicts().map(\.ancestor) == [nil])
    #expect(try !folder.plaintext(for: [first, second]).contains("Patient/4"))
  }

  @Test func anEditOnTopOfAReceiveOnlyDevicesLosesAndIsKept() throws {
    let kiosk = try Device()
    try folder.join(kiosk, with: [first, second])
    try syncAll([first, second, kiosk])
    try first.replicator.trust(kiosk.identity, in: "home", label: nil, receivesOnly: true)
    try kiosk.put("p/1", "666")
    for device in [kiosk, second] { try device.sync() }
    try second.put("p/1", "667")
    try syncAll([second, first])
    for device in [first, second] { #expect(try device.conflicts() == ["p/1": ["0.5", "667"]]) }
  }

  @Test func anUnknownRecordUnderAnErasedPrefixIsNeitherDestroyedNorSpread() throws {
    try second.put("p/2", "2")
    try first.store.erase(ErasureRequest(matching: Query(prefix: "p/")))
    try first.sync()
    let report = try second.sync()
    #expect(report.erased.map(\.key) == ["p/1"] && report.waiting.map(\.key) == ["p/2"])
    try syncAll([first, second])
    #expect(try second.store.keys() == ["p/2"] && first.store.keys() == [])
  }

  @Test(arguments: [false, true]) func aHoldStopsAPeersDeletionUntilItIsReleased(erases: Bool) throws {
    try second.store.addHold(Hold("case", prefix: "p/"))
    if erases { try first.store.erase(keys: ["p/1"]) } else { try first.store.delete(forKey: "p/1") }
    try syncAll([first, second])
    #expect(try second.get("p/1") == "0.5" && second.replicator.waitingChanges().map(\.cause) == [.hold])
    try second.store.removeHold(named: "case")
    try syncAll([first, second])
    #expect(try second.get("p/1") == nil && second.replicator.waitingChanges() == [])
  }

  @Test func aRebuildKeepsAnErasureThatWasNotSent() throws {
    try first.store.erase(keys: ["p/1"])
    try first.whileClosed {
      try SecureStore.repair(
        at: first.place.directory, keyFile: first.place.keyFile, plan: RepairPlan(rebuildsCatalog: true))
    }
    try introduce(first, to: [second])
    try syncAll([second, first])
    #expect(try first.get("p/1") == nil && second.get("p/1") == nil)
  }

  @Test func nothingIsMigratedTwice() throws {
    try toMilligrams(first)
    try syncAll([first, second])
    #expect(try second.get("p/1") == "0.5" && second.replicator.waitingChanges().map(\.cause) == [.schema])
    try toMilligrams(second)
    try syncAll([first, second])
    for device in [first, second] {
      #expect(
        try device.get("p/1") == "500" && device.conflicts().isEmpty
          && device.replicator.waitingChanges() == [])
    }
  }

  @Test func anOlderAppsRecordWaitsUntilItIsConverted() throws {
    try toMilligrams(first)
    try second.put("p/2", "0.25")
    try syncAll([first, second])
    #expect(try first.get("p/2") == nil)
    try first.replicator.convert(key: "p/2") { document, version in
      #expect(document == Data("0.25".utf8) && version == 0)
      return Data("250".utf8)
    }
    #expect(try first.get("p/2") == "250" && first.replicator.waitingChanges() == [])
  }

  @Test func anErasureThroughAPrefixShareIsInTheAuditLog() throws {
    let folder = try Folder()
    let (sender, receiver) = try folder.pair(prefix: "p/")
    try sender.put("p/1", "1")
    try syncAll([sender, receiver])
    try sender.store.erase(keys: ["p/1"])
    try syncAll([sender, receiver])
    #expect(
      try receiver.store.auditEntries(matching: AuditQuery(types: [.dataErased])).flatMap(\.keys) == ["p/1"])
  }

  @Test func nobodyPassesOnWhatAReceiveOnlyDeviceSends() throws {
    let kiosk = try Device()
    try folder.join(kiosk, with: [first, second])
    try first.replicator.trust(kiosk.identity, in: "home", label: "Kiosk", receivesOnly: true)
    try kiosk.put("p/1", "666")
    try kiosk.put("own", "1")
    for device in [kiosk, second, first, second, first, kiosk] {
      try device.sync(snapshot: device === second)
    }
    #expect(try first.store.keys() == ["p/1"] && first.get("p/1") == "0.5" && first.conflicts().isEmpty)
    try first.put("news", "1")
    for device in [first, kiosk] { try device.sync() }
    #expect(try kiosk.get("news") == "1")
  }
}
