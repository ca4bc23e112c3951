import Foundation
import SecureStorage
import StoreTestSupport

/// A store whose audit log has several batches for each of six days.
struct AuditedStore {
  static let start = Date(timeIntervalSince1970: 1_800_000_000)
  static let entriesPerDay = 40

  var place: ScratchStore

  init() throws {
    let clock = ManualClock(now: Self.start)
    place = try ScratchStore(tuning: .tiny)
    place.options.clock = clock
    try place.use { store in
      for day in 0..<6 {
        clock.now = Self.day(day)
        try store.transaction { transaction in
          for number in 0..<Self.entriesPerDay {
            try transaction.log(AuditEvent("visit", keys: ["day\(day)/\(number)"]))
          }
        }
      }
    }
  }

  static func day(_ number: Int) -> Date { start.addingTimeInterval(Double(number) * 86_400) }

  func batches() throws -> [Entity] {
    try place.use { try $0.opened().database.beginRead().catalog.entities(of: .audit).take() }
  }

  func file(of batch: Entity) -> URL { place.directory.appending(path: RecordInfo(batch).file) }

  func repair(_ plan: RepairPlan) throws {
    try SecureStore.repair(at: place.directory, keyFile: place.keyFile, plan: plan, options: place.options)
  }
}
