import Foundation
import Primitives
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

/// Three keys are edited, erased and used again, while devices join late, are restored, are rebuilt and place holds.
///
/// The model knows nothing of versions. A value belongs to the record that it was saved over, or starts a new one.
/// It may be lost only if somebody who was looking at it replaced it, or erased that very record.
private struct Lifecycle {
  private let folder: Folder
  private let age: AgeTool
  private var devices: [Device]
  private var random: SeededGenerator
  /// For each value, the values that started the records it belongs to. Resolving a conflict joins records.
  private var records: [String: Set<String>] = [:]
  private var replaced: Set<String> = []
  private var erasedRecords: Set<String> = []
  /// Erased by a device that was looking at them, and never rightly kept or copied afterwards.
  private var doomed: Set<String> = []
  private var mayStay: Set<String> = []
  private(set) var log: [String] = []

  init(seed: UInt64) throws {
    random = SeededGenerator(seed: seed)
    (folder, age) = try (Folder(), AgeTool())
    devices = try folder.devices(2)
  }

  private func values(_ key: String, on device: Device) throws -> [String] {
    try ([device.get(key)].compactMap { $0 } + (device.conflicts()[key] ?? [])).filter { records[$0] != nil }
  }

  private mutating func save(_ value: String, under key: String, on device: Device) throws {
    let old = try device.get(key)
    try device.put(key, value)
    records[value] = old.flatMap { records[$0] } ?? [value]
    if let old { replaced.insert(old) }
  }

  mutating func step(_ number: Int) throws {
    let index = random.below(devices.count)
    let (device, key) = (devices[index], "k\(random.below(3))")
    func note(_ action: String) { log.append("\(number): device \(index) \(action)") }
    switch random.below(100) {
    case 0..<28:
      note("saves \(key)")
      try save("\(number)", under: key, on: device)
    case 28..<38:
      guard let current = try device.get(key), try device.store.holds().isEmpty else { return }
      note("erases \(key)")
      erasedRecords.formUnion(try values(key, on: device).flatMap { records[$0] ?? [] })
      doomed.insert(current)
      try device.store.erase(keys: [key])
    case 38..<43:
      guard let texts = try device.conflicts()[key] else { return }
      note("resolves \(key) \(texts)")
      try device.replicator.resolve(key: key, keeping: Conflict.Version.current)
      mayStay.insert(texts[0])
      replaced.formUnion(texts.dropFirst())
      let joined = Set(texts.flatMap { records[$0] ?? [] })
      for text in texts where records[text] != nil { records[text] = joined }
    case 43..<47:
      note("places or releases a hold")
      if try device.store.holds().isEmpty {
        try device.store.addHold(Hold("case", prefix: "k"))
      } else {
        try device.store.removeHold(named: "case")
      }
    case 47..<50:
      note("is rebuilt")
      try noteCopies(on: device)
      try device.whileClosed {
        try SecureStore.repair(
          at: device.place.directory, keyFile: device.place.keyFile, plan: RepairPlan(rebuildsCatalog: true))
      }
      try introduce(device, to: devices.filter { $0 !== device })
    case 50..<53 where devices.count < 5:
      note("is restored as device \(devices.count)")
      try noteCopies(on: device)
      let (backup, place) = (folder.scratch["backup\(number)"], try ScratchStore())
      _ = try device.store.backup(to: .file(backup), for: .recipients([age.recipient]))
      try SecureStore.restore(
        from: .file(backup), secret: .identity(age.identity), to: place.directory, keyFile: place.keyFile
      ).store.close()
      try join(Device(at: place))
    case 53..<56 where devices.count < 5:
      note("sees device \(devices.count) join with its own \(key)")
      let late = try Device()
      try save("\(number)", under: key, on: late)
      try join(late)
    default:
      note("syncs")
      try device.sync(snapshot: random.chance(0.05))
    }
  }

  /// A store that has lost sync's state cannot show which record it holds, so an erasure spares that.
  private mutating func noteCopies(on device: Device) throws {
    for key in ["k0", "k1", "k2"] { mayStay.formUnion(try values(key, on: device)) }
  }

  private mutating func join(_ device: Device) throws {
    try folder.join(device, with: devices)
    devices.append(device)
  }

  mutating func check() throws {
    for device in devices where try !device.store.holds().isEmpty {
      try device.store.removeHold(named: "case")
    }
    try syncAll(devices)
    let alive = Set(
      try devices.flatMap { device in try ["k0", "k1", "k2"].flatMap { try values($0, on: device) } })
    let owed = records.filter { !replaced.contains($0.key) && $0.value.isDisjoint(with: erasedRecords) }.keys
    let story = log.joined(separator: "\n")
    #expect(Set(owed).subtracting(alive) == [], "These edits are lost.\n\(story)")
    #expect(doomed.subtracting(mayStay).intersection(alive) == [], "These outlived their erasure.\n\(story)")

    // Once a person has answered what waits, the devices agree.
    for device in devices {
      for conflict in try device.replicator.conflicts() {
        try device.replicator.resolve(key: conflict.key, keeping: Conflict.Version.current)
      }
      try syncAll(devices)
    }
    for device in devices {
      #expect(try ["k0", "k1", "k2"].map(device.get) == ["k0", "k1", "k2"].map(devices[0].get), "\(story)")
      #expect(try device.store.verify().isSound)
    }
  }
}

@Suite struct LifecycleSimulationTests {
  @Test(arguments: SimulationTests.seeds) func onlyAnErasureOfThatVeryRecordTakesAnEdit(seed: UInt64) throws {
    var lifecycle = try Lifecycle(seed: seed)
    for number in 0..<60 { try lifecycle.step(number) }
    try lifecycle.check()
  }
}
