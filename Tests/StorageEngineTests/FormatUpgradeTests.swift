import DiskSimulator
import Foundation
import Primitives
import StorageEngine
import TestSupport
import Testing

struct FormatUpgradeTests {
  private func upgrade(_ database: Database, count: Int = 1) throws {
    try database.write { transaction in
      try transaction.requireFormat2()
      for number in 0..<count { try transaction.put("new \(number)", number) }
    }
  }

  private func manifestFormat(of place: EnginePlace) throws -> Int {
    let store = try Directory(place.configuration.storePath, on: place.configuration.fileSystem)
    return Int(try store.open("store.json", for: .reading).read(count: 11)[10]) - 0x30
  }

  @Test(arguments: [1, 40]) func theFirstUseMovesTheStoreAndSaysSoOnce(count: Int) throws {
    var place = try EnginePlace()
    let warnings = Locked<[String]>([])
    place.configuration.onWarning = { warning in warnings.withLock { $0.append(warning.code.name) } }
    let (first, second) = (try place.open(), try place.open())
    try first.put("old", 1)
    for _ in 0..<2 { try upgrade(first, count: count) }
    try second.put("later", 2)
    #expect(try second.read(\.position.format) == 2 && manifestFormat(of: place) == 2)
    #expect(warnings.withLock { $0 } == ["format_upgraded"])
    for handle in [first, second] { handle.close() }

    for name in ["store.json", "catalog"] {
      try FileManager.default.removeItem(at: place.scratch["store/\(name)"])
    }
    try place.rebuild()
    #expect(try place.use { try $0.read(\.position.format) == 2 && $0.numbers().count == count + 2 })
  }

  @Test func aTransactionThatIsUndoneLeavesTheFormat() throws {
    let place = try EnginePlace()
    try place.use { database in
      try? database.write { transaction in
        try transaction.requireFormat2()
        throw CancellationError()
      }
    }
    #expect(try manifestFormat(of: place) == 1 && place.use { try $0.read(\.position.format) } == 1)
  }

  @Test func aManifestThatClaimsAnotherFormatIsDamage() throws {
    let place = try EnginePlace()
    let id = try place.use(\.id)
    try Data(#"{"format":2,"id":"\#(id)"}"#.utf8).write(to: place.scratch["store/store.json"])
    #expect(failure(of: place.open)?.code.name == "catalog_damaged")
  }

  @Test(arguments: [SimulatedDisk.Outcome.kill, .fail(EIO), .fail(ENOSPC)])
  func anUpgradeThatStopsAnywhereLeavesOneFormat(fault: SimulatedDisk.Outcome) throws {
    var formats: Set<Int> = []
    for point in 0... {
      var place = try EnginePlace()
      let disk = SimulatedDisk()
      place.configuration.fileSystem = disk.startProcess()
      let database = try place.open()
      try database.put("old", 1)
      var calls = 0
      disk.intercept { _ in
        calls += 1
        return calls == point + 1 ? fault : .proceed
      }
      try? upgrade(database)
      disk.intercept { _ in .proceed }
      database.close()

      place.configuration.fileSystem = disk.startProcess()
      let (format, numbers) = try place.use { (try $0.read(\.position.format), try $0.numbers()) }
      #expect(try manifestFormat(of: place) == format, "at call \(point)")
      #expect(numbers == ["old": 1] || (format == 2 && numbers == ["old": 1, "new 0": 0]))
      formats.insert(format)
      if calls <= point { break }
    }
    #expect(formats == [1, 2])
  }
}
