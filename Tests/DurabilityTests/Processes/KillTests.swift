import DiskSimulator
import Foundation
import SecureStorage
import StoreTestSupport
import TestSupport
import Testing

/// SIGKILL at random moments. `FailedCallTests` also kills the command at each of its calls in turn.
struct KillTests {
  let runner: CommandRunner

  init() throws { runner = try .withStore() }

  /// With a survivor it is the busy mark that calls for a recovery; without, the unclosed journal.
  @Test(arguments: [false, true]) func anEmbedderLosesNoCommitThatReturned(besideASurvivor: Bool) throws {
    var random = SeededGenerator(seed: 1)
    let survivor = besideASurvivor ? try SecureStore.open(at: runner.store, keyFile: runner.keyFile) : nil
    for _ in 0..<12 {
      let writer = try runner.startProbe("transfer", "1000000")
      try writer.expect("\n")
      usleep(UInt32(random.below(60_000)))
      writer.signal(SIGKILL)
      let acknowledged = try #require(try writer.wait().lines.last.flatMap { Int($0) })
      func check(_ store: SecureStore) throws {
        let found = try store.transaction { try $0.load(Int.self, forKey: "transfers") }
        #expect(found == acknowledged || found == acknowledged + 1)
        let balances = try store.keys(withPrefix: "account.").compactMap {
          try store.load(Int.self, forKey: $0)
        }
        #expect(balances.reduce(0, +) == 0)
      }
      try survivor.map(check) ?? runner.use(check)
    }
    try survivor?.close()
    try runner.requireTidy()
  }

  @Test func theCommandLosesNoPutThatReturned() throws {
    var random = SeededGenerator(seed: 2)
    let loop = "for ((n = 1; ; n++)); do secstore put k <<< $n || exit; echo $n; done"
    for _ in 0..<12 {
      let shell = try runner.launch(["bash", "-c", loop], input: .pipe)
      try shell.expect("\n")
      usleep(UInt32(random.below(150_000)))
      kill(-shell.id, SIGKILL)
      let acknowledged = try #require(try shell.wait().lines.last.flatMap { Int($0) })
      #expect(try ["\(acknowledged)\n", "\(acknowledged + 1)\n"].contains(runner.succeed("get", "k").text))
    }
    try runner.requireTidy()
  }

  @Test(arguments: [false, true]) func aRotationThatIsKilledAgainAndAgainFinishes(overDamage: Bool) throws {
    try runner.use { store in
      try store.transaction { for number in 0..<30 { try $0.save(number, forKey: "\(number)") } }
    }
    if overDamage {
      try ScratchStore.flip(runner.store.appending(path: runner.use { try $0.inspect(key: "0").file }))
    }
    let sound = overDamage ? 1..<30 : 0..<30
    for call in stride(from: 1, to: 100, by: 7) {
      let script =
        "strace -o /dev/null -e trace=pwrite64 -e inject=pwrite64:signal=KILL:when=\(call) secstore rotate"
      #expect([128 + SIGKILL, overDamage ? 5 : 0].contains(try runner.script(script).status))
      #expect(
        try runner.use { store in try sound.map { try store.load(Int.self, forKey: "\($0)") } }
          == Array(sound))
    }
    let last = try runner.run("rotate")
    #expect(last.status == (overDamage ? 5 : 0))
    #expect(last.errors.contains(#"record "0""#) == overDamage)
    try runner.use { store in
      let generations = Set(try sound.map { try store.inspect(key: "\($0)").keyGeneration })
      #expect(try generations == [store.status().keyGeneration] && generations != [1])
    }
  }
}
