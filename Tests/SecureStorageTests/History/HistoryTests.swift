import Foundation
import Primitives
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@Suite struct HistoryTests {
  static let day = Duration.seconds(86_400)
  let clock = ManualClock()
  var place: ScratchStore
  let store: SecureStore

  init() throws {
    place = try ScratchStore()
    place.options.clock = clock
    store = try place.open()
    try store.keepHistory(withPrefix: "p/", days: 3)
  }

  func put(_ json: String, _ key: String = "p/1") throws -> UInt64 {
    clock.advance(by: .seconds(1))
    return try store.saveJSON(Data(json.utf8), forKey: key)
  }

  /// Each step's document, or `deleted`.
  func steps(_ key: String = "p/1") throws -> [String] {
    try store.history(forKey: key).map { step in
      try step.isDeletion
        ? "deleted"
        : String(decoding: store.record(forKey: key, revision: step.revision)?.json ?? Data(), as: UTF8.self)
    }
  }

  @Test func overwritesAndDeletesAreKeptUnderThePrefixAlone() throws {
    for json in ["1", "2"] { _ = try (put(json), put(json, "other")) }
    try store.delete(forKey: "p/1")
    #expect(try steps() == ["1", "2", "deleted"] && steps("other") == ["2"])
    #expect(try store.keys() == ["other"])
    try store.revert(forKey: "p/1")
    #expect(try steps() == ["1", "2", "deleted", "2"])
    try store.revert(forKey: "p/1", toRevision: store.history(forKey: "p/1")[0].revision)
    #expect(try store.loadJSON(forKey: "p/1") == Data("1".utf8))
    #expect(failure { try store.revert(forKey: "other") }?.code == .versionNotFound)
  }

  @Test func aVersionIsFoundByTimeAndItsReadIsLogged() throws {
    let before = clock.now
    _ = try put("1")
    let between = clock.now + 0.5
    _ = try put("2")
    #expect(try store.record(forKey: "p/1", at: before) == nil)
    #expect(try store.record(forKey: "p/1", at: between)?.json == Data("1".utf8))
    #expect(try store.auditEntries(matching: AuditQuery(types: [.dataAccessed])).flatMap(\.keys) == ["p/1"])
  }

  @Test func oldVersionsStayOutOfSearchesAndUniqueIndexes() throws {
    try store.addIndex(Index("badge", prefix: "p/", field: "badge", isUnique: true))
    _ = try (put(#"{"badge":1}"#), put(#"{"badge":2}"#), put(#"{"badge":1}"#, "p/2"))
    #expect(try store.find(where: [Filter("badge", .equal, 1)]).map(\.key) == ["p/2"])
    #expect(failure { try store.revert(forKey: "p/1") }?.code == .uniqueViolation)
  }

  @Test func versionsExpireByThemselves() throws {
    _ = try (put("1"), put("2"))
    clock.advance(by: Self.day * 2)
    _ = try put("3")
    #expect(try steps() == ["1", "2", "3"])
    clock.advance(by: Self.day * 2)
    #expect(try steps() == ["2", "3"])
  }

  @Test func versionsWhoseRuleWasLostStay() throws {
    _ = try (put("1"), put("2"))
    try store.opened().database.write { _ = try $0.delete(Address(.setting, key: "history rules")) }
    try store.keepHistory(withPrefix: "other", days: 1)
    #expect(try store.expireHistory() == 0 && steps() == ["1", "2"])
  }

  @Test func aClockSetYearsAheadExpiresNothing() throws {
    _ = try (put("1"), put("2"))
    let right = clock.now
    clock.now += 10 * 365 * 86_400
    #expect(try store.expireHistory() == 0)
    clock.reboot()
    #expect(try store.expireHistory() == 0)
    clock.now = right
    #expect(try steps() == ["1", "2"])
  }

  @Test func erasureTakesEveryVersionAlsoOfADeletedRecord() throws {
    _ = try (put("1"), put("2"))
    try store.saveFile(from: .data(Data([7])), forKey: "p/1")
    try store.delete(forKey: "p/1")
    let erased = try store.erase(ErasureRequest(matching: Query(prefix: "p/"))).erased
    #expect(erased.keys == ["p/1"] && erased.oldVersionCount == 3 && erased.fileCount == 1)
    for kind in [Keyspaces.history, Keyspaces.chunk] {
      #expect(try store.opened().database.read { try $0.catalog.entities(of: kind).take().isEmpty })
    }
  }

  @Test func anOverwrittenFileCanBeReverted() throws {
    for byte: UInt8 in [1, 2] { try store.saveFile(from: .data(Data([byte])), forKey: "p/1") }
    try store.revert(forKey: "p/1")
    #expect(try store.loadFile(forKey: "p/1") == Data([1]))
    clock.advance(by: Self.day * 4)
    #expect(try store.history(forKey: "p/1").count == 1 && store.loadFile(forKey: "p/1") == Data([1]))
    #expect(
      try store.opened().database.read { try $0.catalog.entities(of: Keyspaces.chunk).take().count } == 1)
  }

  @Test func aHoldKeepsVersionsPastTheirTimeAndStopsEveryLoss() throws {
    _ = try (put("1"), put("1", "held"))
    try store.addHold(Hold("case", prefix: "p/", keys: ["held"]))
    _ = try (put("2"), put("2", "held"))
    clock.advance(by: Self.day * 9)
    #expect(try steps() == ["1", "2"] && steps("held") == ["1", "2"])
    #expect(failure { try store.delete(forKey: "held") }?.code == .held)
    #expect(failure { try store.erase(keys: ["p/1"]) }?.code == .held)
    var request = ErasureRequest(matching: Query(prefix: "p/"))
    request.skipsHeld = true
    #expect(try store.erase(request).erased.heldKeys == ["p/1"])
    try store.removeHold(named: "case")
    #expect(try steps() == ["2"] && steps("held") == ["2"])
    #expect(try store.delete(forKey: "held"))
  }

  @Test func aHoldEndsAtItsTimeButNotByAWrongClock() throws {
    _ = try put("1")
    let right = clock.now
    try store.addHold(Hold("case", keys: ["p/1"], until: right + 86_400))
    clock.now += 365 * 86_400
    #expect(failure { try store.delete(forKey: "p/1") }?.code == .held)
    clock.now = right
    clock.advance(by: Self.day * 2)
    #expect(try store.delete(forKey: "p/1"))
  }
}
