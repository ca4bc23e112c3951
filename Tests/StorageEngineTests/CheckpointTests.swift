import DiskSimulator
import Formats
import Foundation
import Primitives
import StorageEngine
import TestSupport
import Testing

/// Checkpoints that a second thread prepares.
final class CheckpointTests {
  private let place: SimulatedPlace
  private var expected: [String: Int] = [:]

  init() throws { place = try SimulatedPlace() }

  private func put(in database: Database) throws {
    let number = expected.count
    try database.write { transaction in
      try transaction.put("key \(number)", number)
      try transaction.log(Event(name: String(repeating: "x", count: 800)))
    }
    expected["key \(number)"] = number
  }

  private var catalogFiles: [String: Bytes] {
    place.disk.state.cache.files(below: place.storePath + "/catalog")
  }

  /// Commits until pages of the next head are written, and that head is not.
  private func prepareCheckpoint(in database: Database) throws {
    let (head, names) = (catalogFiles["head"], catalogFiles.keys.sorted())
    for _ in 0..<20 where catalogFiles.keys.sorted() == names {
      try put(in: database)
      place.disk.finishBackgroundWork()
    }
    try #require(catalogFiles.keys.sorted() != names && catalogFiles["head"] == head)
  }

  private func requireAllAfterPowerLoss() throws {
    let survivor = place.afterPowerLoss()
    #expect(try survivor.use { try $0.numbers() } == expected)
    #expect(try survivor.use { try $0.verify().isClean })
  }

  @Test func theCommittingThreadWritesOnlyWhatIsLeft() throws {
    let database = try place.open()
    let head = catalogFiles["head"]
    try prepareCheckpoint(in: database)
    let prepared = Set(catalogFiles.keys)
    try put(in: database)
    #expect(catalogFiles["head"] != head && !place.disk.hasBackgroundWork)
    #expect(prepared.contains { $0.hasSuffix(".page") && catalogFiles[$0] != nil })
    try requireAllAfterPowerLoss()
    #expect(place.warnings == [])
  }

  @Test func filesThatAreGoneAreWrittenAgain() throws {
    let database = try place.open()
    let names = Set(catalogFiles.keys)
    try prepareCheckpoint(in: database)
    let catalog = try Directory(place.storePath + "/catalog", on: place.disk.startProcess())
    for name in catalogFiles.keys where !names.contains(name) { try catalog.remove(name) }
    try put(in: database)
    #expect(try database.verify().isClean)
    try requireAllAfterPowerLoss()
  }

  @Test func filesThatCameTooLateAreNotUsedOrLeftBehind() throws {
    let (first, second) = (try place.open(), try place.open())
    try prepareCheckpoint(in: first)
    try prepareCheckpoint(in: second)
    for database in [second, first] { try put(in: database) }
    for database in [first, second] { database.close() }
    #expect(try place.open().verify().isClean)
    try requireAllAfterPowerLoss()
  }

  /// A rebuild would take them for part of the log, beside those of the checkpoint that came first.
  @Test func noAuditBatchIsWrittenAhead() throws {
    try prepareCheckpoint(in: place.open())
    let names = place.disk.state.cache.files(below: place.storePath).keys
    #expect(names.count { $0.hasSuffix(".enc") } == expected.count)
  }

  @Test func aBatchThatWasDeletedMeanwhileIsNotToppedUp() throws {
    try place.open().close()
    let database = try place.open()
    try prepareCheckpoint(in: database)
    try database.write { transaction in
      try transaction.catalog.entities(of: .audit).each { try transaction.delete($0.address) }
    }
    let batches = try database.read { try $0.catalog.entities(of: .audit).take() }
    #expect(batches.first.flatMap { AuditSpan(key: $0.address.key) }?.firstSequence == 2)
    try requireAllAfterPowerLoss()
  }

  @Test func aHandleThatLeavesCompletesItsCheckpoint() throws {
    let (staying, leaving) = (try place.open(), try place.open())
    let head = catalogFiles["head"]
    try prepareCheckpoint(in: leaving)
    leaving.close()
    #expect(catalogFiles["head"] != head)
    #expect(try staying.numbers() == expected && staying.verify().isClean)
  }

  @Test func aFailedWriteBackStopsTheHandleAndLosesNothing() throws {
    let database = try place.open()
    place.disk.intercept { $0 == .fsync(purpose: "write-back") ? .fail(EIO) : .proceed }
    let error = failure { () -> Void in
      for _ in 0..<20 {
        try put(in: database)
        place.disk.finishBackgroundWork()
      }
    }
    #expect(error?.code.name == "sync_failed" && place.warnings.contains("sync_failed"))
    try requireAllAfterPowerLoss()
  }

  @Test func aHandleThatOpensAfterAFailedWriteBackStillHearsOfIt() throws {
    let first = try place.open()
    for _ in 0..<4 { try put(in: first) }
    place.disk.failWriteBack()
    #expect(failure(of: try place.open().purge)?.code.name == "sync_failed")
    try requireAllAfterPowerLoss()
  }
}
