import DiskSimulator
import Foundation
import TestSupport
import Testing

@testable import Sync

/// Stored files among devices whose change sets arrive late, and whose syncs are killed.
@Suite struct FileSimulationTests {
  @Test(arguments: 1...6 as ClosedRange<UInt64>) func everyDeviceEndsWithTheSameBytes(seed: UInt64) throws {
    var random = SeededGenerator(seed: seed)
    let network = try Network(count: 3, isChain: seed % 4 == 0, tuning: .smallJournal, using: &random)
    try network.stores[0].keepHistory(withPrefix: "", days: 1)
    for store in network.stores { try store.saveFile(from: .data(Data([0])), forKey: "a") }
    try network.heal()
    for step in 1...90 as ClosedRange<UInt8> {
      let (index, key) = (Int.random(in: 0..<3, using: &random), Bool.random(using: &random) ? "a" : "b")
      let (store, replicator) = (network.stores[index], network.replicator(index))
      switch Int.random(in: 0..<10, using: &random) {
      case 0, 1: try store.saveFile(from: .data(Data([step % 3])), forKey: key)
      case 2: try store.delete(forKey: key)
      case 3: _ = try? network.stores[0].revert(forKey: key)
      case 4:
        guard let conflict = try replicator.conflicts().first else { continue }
        let version = try #require(conflict.versions.randomElement(using: &random))
        try replicator.resolve(key: conflict.key, keeping: version.name)
      default:
        try network.sync(index, killAt: step % 5 == 0 ? Int.random(in: 1...300, using: &random) : nil)
        #expect(try network.stores[index].verify().isSound)
        try network.carry(from: index, to: (index + Int.random(in: 1...2, using: &random)) % 3)
      }
    }
    try network.heal()
    let states = try network.stores.map { store in try ["a", "b"].map { try store.loadFile(forKey: $0) } }
    #expect(Set(states).count == 1)
    for index in 0..<3 {
      #expect(try network.replicator(index).shares().first?.waiting == 0)
      #expect(try network.stores[index].verify().isSound)
    }
  }
}
