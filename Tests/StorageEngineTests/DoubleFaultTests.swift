import DiskSimulator
import Foundation
import Primitives
import StorageEngine
import TestSupport
import Testing

/// Faults that strike while the store deals with another.
final class DoubleFaultTests {
  private let place: SimulatedPlace

  init() throws { place = try SimulatedPlace() }

  private func damageSharedState() throws {
    let catalog = try Directory(place.storePath + "/catalog", on: place.disk.startProcess())
    try catalog.open("lock", for: .updating).write([0xFF])
  }

  @Test func aFailedFsyncIsRememberedThoughItCannotBePassedOn() throws {
    let database = try place.open()
    try database.put("old", 1)
    var hasFailed = false
    place.disk.intercept { call in
      hasFailed = hasFailed || call == .fsync(purpose: "streamed in bulk")
      return hasFailed ? .fail(EIO) : .proceed
    }
    let error = failure {
      try database.write { transaction -> Void in
        for number in 0..<8 { try transaction.put("new \(number)", number) }
      }
    }
    place.disk.intercept { _ in .proceed }
    #expect(error?.code.name == "sync_failed")
    #expect(failure { try database.put("later", 2) }?.code.name == "sync_failed")
    database.close()
    let survivor = place.afterPowerLoss()
    #expect(try survivor.use { try $0.numbers() } == ["old": 1])
  }

  @Test func aRecoveryThatFailsAgainStillTellsOfAFailedFsync() throws {
    let database = try place.open()
    try database.put("old", 1)
    try damageSharedState()
    for refused in [SimulatedDisk.Call.create, .create, .fsync(purpose: "recovered journal")] {
      place.disk.intercept { $0 == refused ? .fail(ENOSPC) : .proceed }
      try? database.log([Event(name: "attempt")])
    }
    #expect(place.warnings == ["disk_full", "sync_failed"])
  }

  @Test func aRotationLeavesNoOldFileThoughTheCountOfHandlesWasLost() throws {
    let (staying, leaving) = (try place.open(), try place.open())
    for database in [staying, leaving] { try database.put("key", 1) }
    try damageSharedState()
    leaving.close()
    for number in 2..<4 { try staying.put("key", number) }
    let old = place.disk.state.cache.files(below: place.storePath).keys.filter {
      $0.hasSuffix(".enc")
    }
    _ = try place.open().rotate(progress: nil)
    #expect(Set(place.disk.state.cache.files(below: place.storePath).keys).isDisjoint(with: old))
    staying.close()
  }
}
