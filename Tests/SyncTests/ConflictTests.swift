import Foundation
import Profiles
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

@Suite struct ConflictTests {
  let folder: Folder
  let first: Device
  let second: Device

  init() throws {
    folder = try Folder()
    (first, second) = try folder.pair()
    try first.put("k", "0")
    try syncAll([first, second])
  }

  func loser(on device: Device) throws -> String {
    try #require(device.replicator.conflicts().first?.versions.last).name
  }

  @Test func concurrentEditsGiveOneWinnerAndKeepTheLoser() throws {
    try first.put("k", "1")
    try second.put("k", "2")
    try syncAll([first, second])
    let versions = try #require(first.conflicts()["k"])
    #expect(try versions.sorted() == ["1", "2"] && second.conflicts() == ["k": versions])
    #expect(try first.get("k") == versions[0] && second.get("k") == versions[0])
    #expect(try first.sync().conflicts == 1)

    // An edit on top does not drop what its writer never saw.
    try second.put("k", "3")
    try syncAll([first, second])
    #expect(try first.conflicts() == ["k": ["3", versions[1]]])

    #expect(failure { try first.replicator.resolve(key: "k", keeping: "other") }?.code == .conflictNotFound)
    try first.replicator.resolve(key: "k", keeping: loser(on: first))
    try syncAll([first, second])
    for device in [first, second] {
      #expect(try device.get("k") == versions[1] && device.conflicts().isEmpty)
    }
    #expect(failure { try first.replicator.resolve(key: "k", keeping: "current") }?.code == .conflictNotFound)
  }

  @Test func clocksDecideNothing() throws {
    let clock = ManualClock()
    clock.now = Date(timeIntervalSince1970: 0)
    var place = try ScratchStore()
    place.options.clock = clock
    let slow = try Device(at: place)
    try folder.join(slow, with: [first])
    try syncAll([first, slow])
    try slow.put("k", "1")
    try syncAll([slow, first])
    #expect(try first.get("k") == "1" && first.conflicts().isEmpty)
  }

  @Test func equalEditsAreNoConflict() throws {
    for device in [first, second] { try device.put("k", "1") }
    try syncAll([first, second])
    #expect(try first.conflicts().isEmpty && second.conflicts().isEmpty)
    try second.put("k", "2")
    try syncAll([first, second])
    #expect(try first.get("k") == "2" && first.conflicts().isEmpty)
  }

  @Test func aDeletionWinsOverAnEditWhichIsKept() throws {
    try first.store.delete(forKey: "k")
    try second.put("k", "1")
    try syncAll([first, second])
    for device in [first, second] {
      #expect(try device.get("k") == nil && device.conflicts() == ["k": ["deleted", "1"]])
    }
    try second.replicator.resolve(key: "k", keeping: "current")
    try syncAll([first, second])
    #expect(try first.get("k") == nil && first.conflicts().isEmpty)
  }

  @Test(arguments: [true, false]) func aUniqueClashHasOneWinnerEverywhere(bothHaveTheIndex: Bool) throws {
    let index = Index("badge", prefix: "staff.", field: "badge", isUnique: true)
    for device in bothHaveTheIndex ? [first, second] : [second] { _ = try device.store.addIndex(index) }
    try first.put("staff.a", #"{"badge":1}"#)
    try second.put("staff.b", #"{"badge":1}"#)
    try syncAll([first, second])
    for device in [first, second] {
      #expect(try device.store.keys(withPrefix: "staff.") == ["staff.a"])
      #expect(try device.conflicts() == ["staff.b": ["deleted", #"{"badge":1}"#]])
    }

    try second.replicator.resolve(key: "staff.b", keeping: loser(on: second))
    try syncAll([first, second])
    for device in [first, second] {
      #expect(
        try device.store.keys(withPrefix: "staff.") == ["staff.b"]
          && Array(device.conflicts().keys) == ["staff.a"])
      #expect(try device.store.verify().problems.isEmpty)
    }
  }

  @Test func swappingUniqueValuesIsNoClash() throws {
    for device in [first, second] {
      _ = try device.store.addIndex(Index("badge", field: "badge", isUnique: true))
    }
    for (key, badge) in [("a", 1), ("b", 2)] { try first.put(key, #"{"badge":\#(badge)}"#) }
    try syncAll([first, second])
    for (key, badge) in [("a", 3), ("b", 1), ("a", 2)] { try first.put(key, #"{"badge":\#(badge)}"#) }
    try first.sync()
    #expect(try second.sync().sent == 0)
    #expect(
      try second.get("a") == #"{"badge":2}"# && second.get("b") == #"{"badge":1}"#
        && second.conflicts().isEmpty)
  }

  @Test func oneEmailRegisteredTwiceLeavesOneAccountAndKeepsTheOther() throws {
    let ids = [try first.register("ada@example.org"), try second.register("ada@example.org")]
    try syncAll([first, second])
    let winner = try first.accounts.id(of: "ada@example.org")
    let other = try #require(ids.first { $0 != winner })
    for device in [first, second] {
      #expect(try device.accounts.list().users.map(\.id) == [winner])
      #expect(
        try device.conflicts() == [
          other.text: ["deleted", #"{"email":"ada@example.org","fullName":"Ada Lovelace"}"#]
        ])
    }
    try first.replicator.resolve(key: other.text, keeping: loser(on: first))
    try syncAll([first, second])
    #expect(try second.accounts.id(of: "ada@example.org") == other)
  }

  @Test func mergingIsCommutativeAssociativeAndIdempotent() throws {
    var random = SeededGenerator(seed: 8)
    var sets = [VersionSet](repeating: VersionSet(), count: 4)
    for step in 0..<Int64(400) {
      let (index, other) = (Int.random(in: 0..<4, using: &random), Int.random(in: 0..<4, using: &random))
      switch Int.random(in: 0..<20, using: &random) {
      case 0: sets[index] = sets[index].erased(by: String(repeating: "\(index)", count: 16))
      case 1..<10: sets[index] = sets[index].merging(sets[other])
      default:
        sets[index].add(
          by: String(repeating: "\(index)", count: 16), above: step, rank: sets[index].nextRank, modified: 0,
          isDeletion: step.isMultiple(of: 5)
        ) { _ in Bool.random(using: &random) }
      }
      let (left, middle, right) = (sets[index], sets[other], sets[(other + 1) % 4])
      #expect(left.merging(middle) == middle.merging(left) && left.merging(left) == left)
      #expect(left.merging(middle).merging(right) == left.merging(middle.merging(right)))
      #expect(try Tracked(decoding: Tracked(set: left, revision: 1).encoded).set == left)
    }
  }

  @Test(arguments: [0, 1]) func aConflictResolvesAfterTheLosingValueWasSavedByHand(choice: Int) throws {
    let folder = try Folder()
    let (first, second) = try folder.pair()
    try first.put("k", "1")
    try second.put("k", "2")
    try syncAll([first, second])
    let loser = try first.get("k") == "1" ? "2" : "1"
    try first.put("k", loser)
    try first.replicator.resolve(
      key: "k", keeping: #require(first.replicator.conflicts().first).versions[choice].name)
    try syncAll([first, second])
    #expect(try second.get("k") == loser && second.conflicts().isEmpty)
  }
}
