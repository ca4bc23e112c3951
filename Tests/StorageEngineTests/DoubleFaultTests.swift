import DiskSimulator
import Foundation
import Primitives
import StorageEngine
import TestSupport
import Testing

/// Faults that strike while the store deals with another.
final class DoubleFaultTests {
  private let disk = SimulatedDisk()
  private var place: EnginePlace
  private let warnings = Locked<[String]>([])

  init() throws {
    place = try EnginePlace()
    place.configuration.tuning.fsyncOneByOneLimit = 2
    place.configuration.onWarning = { [warnings] warning in warnings.withLock { $0.append(warning.code.name) }
    }
  }

  private func open() throws -> Database {
    place.configuration.fileSystem = disk.startProcess()
    return try place.open()
  }

  private func damageSharedState() throws {
    let catalog = try Directory(place.configuration.storePath + "/catalog", on: disk.startProcess())
    try catalog.open("lock", for: .updating).write([0xFF])
  }

  @Test func aFailedFsyncIsRememberedThoughItCannotBePassedOn() throws {
    let database = try open()
    try database.put("old", 1)
    var hasFailed = false
    disk.intercept { call in
      hasFailed = hasFailed || call == .fsync(purpose: "streamed in bulk")
      return hasFailed ? .fail(EIO) : .proceed
    }
    let error = failure {
      try database.write { transaction -> Void in
        for number in 0..<8 { try transaction.put("new \(number)", number) }
      }
    }
    disk.intercept { _ in .proceed }
    #expect(error?.code.name == "sync_failed")
    #expect(failure { try database.put("later", 2) }?.code.name == "sync_failed")
    database.close()
    place.configuration.fileSystem = SimulatedDisk(disk.state.afterLosingEverythingUnsynced).startProcess()
    #expect(try place.use { try $0.numbers() } == ["old": 1])
  }

  @Test func aRecoveryThatFailsAgainStillTellsOfAFailedFsync() throws {
    let database = try open()
    try database.put("old", 1)
    try damageSharedState()
    for refused in [SimulatedDisk.Call.create, .create, .fsync(purpose: "recovered journal")] {
      disk.intercept { $0 == refused ? .fail(ENOSPC) : .proceed }
      try? database.log([Event(name: "attempt")])
    }
    #expect(warnings.withLock { $0 } == ["disk_full", "sync_failed"])
  }

  @Test func aRotationLeavesNoOldFileThoughTheCountOfHandlesWasLost() throws {
    let (staying, leaving) = (try open(), try open())
    for database in [staying, leaving] { try database.put("key", 1) }
    try damageSharedState()
    leaving.close()
    for number in 2..<4 { try staying.put("key", number) }
    let old = disk.state.cache.files(below: place.configuration.storePath).keys.filter {
      $0.hasSuffix(".enc")
    }
    _ = try open().rotate(progress: nil)
    #expect(Set(disk.state.cache.files(below: place.configuration.storePath).keys).isDisjoint(with: old))
    staying.close()
  }
}
