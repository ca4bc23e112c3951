import Foundation
import StoreTestSupport
import TestSupport
import Testing

@testable import Sync

/// Random edits, deletions, erasures, partitions and kills, against a model that knows nothing of versions:
/// a value must survive unless somebody who was looking at it replaced it, and must not survive otherwise.
private struct Simulation {
  let network: Network
  var random: SeededGenerator
  private var written: Set<String> = []
  private var replaced: Set<String> = []
  /// Chosen in a conflict, which may bring back what another device replaced meanwhile.
  private var chosen: Set<String> = []
  private var erasedKeys: Set<String> = []

  init(seed: UInt64) throws {
    random = SeededGenerator(seed: seed)
    network = try Network(
      count: 3 + Int(seed % 3), isChain: seed % 4 == 1, tuning: seed % 4 == 3 ? .tiny : .smallJournal,
      using: &random)
    for store in network.stores {
      _ = try store.addIndex(Index("badge", prefix: "r.", field: "badge", isUnique: true))
    }
    for number in 0..<3 { try network.stores[0].save(number, forKey: "erasable.\(number)") }
  }

  mutating func below(_ limit: Int) -> Int { Int.random(in: 0..<limit, using: &random) }

  mutating func step(_ number: Int) throws {
    let (index, key) = (below(network.stores.count), "r.\(below(6))")
    let store = network.stores[index]
    switch below(100) {
    case 0..<30:
      let (old, new) = (try store.text(key), #"{"step":\#(number),"badge":\#(below(12))}"#)
      do { try store.saveJSON(Data(new.utf8), forKey: key) } catch  where error.has(.uniqueViolation) {
        return
      }
      written.insert(new)
      if let old { replaced.insert(old) }
    case 30..<37:
      if let old = try store.text(key) { replaced.insert(old) }
      try store.delete(forKey: key)
    case 37..<42: try resolve(on: index)
    case 42..<47:
      guard let key = try store.keys(withPrefix: "erasable.").randomElement(using: &random) else { return }
      guard Bool.random(using: &random) else { return _ = try store.save(number, forKey: key) }
      try store.erase(keys: [key])
      erasedKeys.insert(key)
    default:
      for other in network.stores.indices where other != index && below(3) > 0 {
        try network.carry(from: other, to: index) { size in
          [nil, below(size), size, size, size, size][below(6)]
        }
      }
      let report = try network.sync(
        index, snapshot: below(15) == 0, killAt: below(3) == 0 ? 1 + below(40) : nil)
      #expect(
        report?.refusals.allSatisfy { $0.code == .changeSetMissing } != false, "\(report?.refusals ?? [])")
    }
  }

  private mutating func resolve(on index: Int) throws {
    guard let conflict = try network.replicator(index).conflicts().randomElement(using: &random),
      let kept = conflict.versions.randomElement(using: &random)
    else { return }
    try network.replicator(index).resolve(key: conflict.key, keeping: kept.name)
    replaced.formUnion(conflict.versions.map(\.text).filter { $0 != kept.text })
    chosen.insert(kept.text)
  }

  func check() throws {
    let states = try network.stores.indices.map { index in
      let store = network.stores[index]
      var state = Dictionary(uniqueKeysWithValues: try store.keys().map { ($0, [try store.text($0) ?? ""]) })
      for conflict in try network.replicator(index).conflicts() {
        state[conflict.key] = [conflict.versions[0].text] + conflict.versions.dropFirst().map(\.text).sorted()
      }
      #expect(try store.verify().problems.isEmpty)
      return state
    }
    for state in states { #expect(state == states[0]) }
    let alive = Set(states[0].values.joined()).intersection(written)
    #expect(written.subtracting(replaced).subtracting(alive) == [], "These edits are lost.")
    #expect(alive.intersection(replaced).subtracting(chosen) == [], "These came back.")
    #expect(erasedKeys.isDisjoint(with: states[0].keys))
    #expect(network.kills > 0 && written.count > 10)
  }
}

@Suite struct SimulationTests {
  /// `SECSTORE_SYNC_SEEDS=100..200` runs others.
  static let seeds: Range<UInt64> = {
    let bounds = (ProcessInfo.processInfo.environment["SECSTORE_SYNC_SEEDS"] ?? "").split(separator: ".")
      .compactMap { UInt64($0) }
    return bounds.count == 2 ? bounds[0]..<bounds[1] : 0..<8
  }()

  @Test(arguments: seeds) func devicesConvergeAndLoseNoEdit(seed: UInt64) throws {
    var simulation = try Simulation(seed: seed)
    for number in 0..<120 { try simulation.step(number) }
    try simulation.network.heal()
    try simulation.check()
  }

  /// The peer looks at the remote right after each kill, and so sees uploads that their sender never noted.
  @Test(arguments: [false, true]) func aSyncKilledAtAnyCallResumesAndUsesNoNumberTwice(snapshot: Bool) throws
  {
    var random = SeededGenerator(seed: 1)
    let network = try Network(count: 2, isChain: false, tuning: .smallJournal, using: &random)
    try network.heal()
    let identity = try network.replicator(0).identity()
    for call in 1... {
      for index in 0..<2 { try network.stores[index].save(call, forKey: "from.\(index)") }
      try network.sync(1)
      try network.carry(from: 1, to: 0)
      let hasSurvived = try network.sync(0, snapshot: snapshot, killAt: call) != nil
      for value in [call, -call] {
        try network.carry(from: 0, to: 1)
        #expect(try network.sync(1)?.refusals == [])
        try network.stores[0].save(value, forKey: "later")
        try network.sync(0)
      }
      try network.heal()
      for store in network.stores {
        #expect(try ["from.0", "from.1", "later"].map(store.text) == ["\(call)", "\(call)", "\(-call)"])
      }
      if hasSurvived { break }
    }
    #expect(
      try network.kills > 20 && network.replicator(0).identity() == identity
        && network.replicator(1).conflicts().isEmpty)
  }
}
