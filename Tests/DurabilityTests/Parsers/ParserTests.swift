import DiskSimulator
import FuzzTargets
import Primitives
import TestSupport
import Testing

/// The fuzz targets' properties, under seeded mutations in place of libFuzzer's.
struct ParserTests {
  private func mutate(_ bytes: inout Bytes, using random: inout SeededGenerator) {
    guard !bytes.isEmpty else { return }
    let start = random.below(bytes.count)
    let range = start..<min(bytes.count, start + 1 + random.below(8))
    switch random.below(6) {
    case 0: bytes.removeSubrange(range)
    case 1: bytes.insert(contentsOf: Bytes(bytes[range]), at: random.below(bytes.count))
    case 2: bytes.replaceSubrange(range, with: range.map { _ in 0xFF })
    case 3: bytes.replaceSubrange(range, with: range.map { _ in 0 })
    case 4: bytes[start] &+= 1
    default: bytes[start] = UInt8(random.below(256))
    }
  }

  @Test(arguments: FuzzTarget.all.map(\.name)) func mutatedInputIsRefusedOrKeepsItsProperties(name: String)
    throws
  {
    let target = try #require(FuzzTarget.all.first { $0.name == name })
    var random = SeededGenerator(seed: 1)
    var verdicts: Set<Bool> = []
    for seed in try target.seeds() {
      #expect(try target.accepts(seed))
      for count in 0..<seed.count where target.refusesPrefixes {
        #expect(try !target.accepts(Bytes(seed[..<count])), "cut to \(count)")
      }
      for _ in 0..<target.mutationCount {
        var input = seed
        for _ in 0...random.below(3) { mutate(&input, using: &random) }
        #expect(throws: Never.self, "\(input.hex)") { verdicts.insert(try target.accepts(input)) }
      }
    }
    #expect(verdicts == [true, false])
  }
}
