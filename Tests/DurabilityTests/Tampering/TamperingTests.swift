import DiskSimulator
import Foundation
import Primitives
import SecureStorage
import StoreTestSupport
import Testing

/// Every file of a store, altered in every way: each read must give the right data or an integrity error.
struct TamperingTests {
  private static let keys = (0..<8).map { "record.\($0)" }

  private let disk = SimulatedDisk()
  /// The store's files at earlier moments, open and closed.
  private var history: [[String: Bytes]] = []

  private static func open(_ process: SimulatedProcess, creating: Bool = false) throws -> SecureStore {
    var options = StoreOptions()
    options.tuning = .tiny
    return try Promises.open(on: process, creating: creating, options)
  }

  private var files: [String: Bytes] { disk.state.cache.files(below: Promises.storePath) }

  /// Three sessions, of which the last is closed or killed. Returns what the store then holds.
  private mutating func fill(closing: Bool) throws -> Records {
    var records: Records = [:]
    for session in 0..<3 {
      let process = disk.startProcess()
      let store = try Self.open(process, creating: true)
      for key in Self.keys.prefix(8 >> session) {
        try store.save(session, forKey: key)
        if key == Self.keys[0] { history.append(files) }
      }
      try store.delete(forKey: Self.keys[7 - session])
      records = try store.allRecords()
      if session == 2 && !closing { process.kill() }
      try store.close()
      if session < 2 { history.append(files) }
    }
    return records
  }

  /// New contents by file name, nil being a deletion.
  private func alterations(of name: String) -> [(label: String, files: [String: Bytes?])] {
    let files = files
    let content = files[name] ?? []
    var alterations: [(String, [String: Bytes?])] = [
      ("delete", [name: nil]), ("append", [name: content + [0]]),
    ]
    let blocks = stride(from: 0, to: content.count, by: 4096)
    for offset in Set([8, 20, content.count / 2, content.count - 1] + blocks + blocks.map { $0 + 25 }) {
      var flipped = content
      flipped[offset] ^= 1
      alterations.append(("flip \(offset)", [name: flipped]))
    }
    for count in Set([11, content.count - 1] + blocks) {
      alterations.append(("cut to \(count)", [name: Bytes(content[..<count])]))
    }
    for suffix in [".enc", ".page", "head", "journal"] {
      if let other = files.first(where: { $0.key != name && $0.key.hasSuffix(suffix) }) {
        alterations.append(("swap with \(other.key)", [name: other.value, other.key: content]))
      }
    }
    for (moment, earlier) in history.enumerated() {
      // A file that is written once has no older version under its name, so one that was replaced stands in.
      let older =
        earlier[name] ?? earlier.first { files[$0.key] == nil && $0.key.hasSuffix(name.suffix(4)) }?.value
      if let older, older != content { alterations.append(("older version \(moment)", [name: older])) }
    }
    return alterations
  }

  private func altered(_ changes: [String: Bytes?]) throws -> SimulatedDisk {
    let copy = SimulatedDisk(disk.state)
    for (name, content) in changes {
      let path = "\(Promises.storePath)/\(name)"
      let directory = try Directory(path.parentPath, on: copy.startProcess())
      try directory.remove(path.lastPathPart)
      if let content { try directory.create(path.lastPathPart, holding: content) }
    }
    return copy
  }

  /// Returns how many of the keys could be read; nil if the store does not open.
  private func read(_ disk: SimulatedDisk, expecting records: Records) throws -> (keys: Int, isSound: Bool)? {
    func unlessRefused<Value>(_ call: () throws -> Value) throws -> Value? {
      do { return try call() } catch  where error.has(category: .integrity) { return nil }
    }
    func evidence() -> [String: Bytes] {
      disk.state.cache.files(below: Promises.storePath).filter { $0.key != "catalog/lock" }
    }
    let before = evidence()
    guard let store = try unlessRefused({ try Self.open(disk.startProcess()) }) else {
      try BrokenPromise.unless(evidence() == before, "The store was refused, yet changed.")
      return nil
    }
    let listed = try unlessRefused { try store.keys() }
    try BrokenPromise.unless(listed == nil || listed == records.keys.sorted(), "Wrong keys are listed.")
    let answers = try Self.keys.compactMap { key in
      try unlessRefused { try store.loadJSON(forKey: key) == records[key] }
    }
    try BrokenPromise.unless(!answers.contains(false), "A read gave wrong data, or none.")
    return (answers.count, try store.verify().isSound)
  }

  @Test(arguments: [true, false]) mutating func noAlteredFileGivesWrongData(isClosed: Bool) throws {
    let records = try fill(closing: isClosed)
    #expect(files.keys.count { $0.hasSuffix(".page") } > 2)
    for name in files.keys {
      for (label, changes) in alterations(of: name) {
        do {
          let result = try read(altered(changes), expecting: records)
          if isClosed && (name.hasSuffix(".enc") || name.hasSuffix(".page")) {
            try BrokenPromise.unless(result?.isSound != true, "verify noticed nothing.")
          }
          if changes.keys.allSatisfy({ $0.hasSuffix(".enc") }) {
            try BrokenPromise.unless(
              result?.keys ?? 0 >= Self.keys.count - changes.count, "Other records suffer.")
          }
        } catch {
          Issue.record("\(name), \(label): \(error)")
        }
      }
    }
  }

  @Test(arguments: [true, false]) mutating func noEarlierCatalogOrStoreOpens(isClosed: Bool) throws {
    let records = try fill(closing: isClosed)
    for earlier in history {
      for prefix in ["catalog/", ""] {
        let names = Set(files.keys).union(earlier.keys).filter { $0.hasPrefix(prefix) }
        let copy = try altered(Dictionary(uniqueKeysWithValues: names.map { ($0, earlier[$0]) }))
        #expect(try read(copy, expecting: records) == nil)
      }
    }
  }
}
