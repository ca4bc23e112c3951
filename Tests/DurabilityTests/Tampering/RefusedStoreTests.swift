import Foundation
import TestSupport
import Testing

/// What the command tells of a store that does not open for writing.
struct RefusedStoreTests {
  let runner: CommandRunner

  init() throws {
    runner = try .withStore()
    try runner.script("secstore put k <<< 1; cp -a store old; secstore put k <<< 2").requireSuccess()
  }

  private func kindsOfProblems() throws -> [String?] {
    let before = try runner.scratch.contents(of: "store")
    let outcome = try runner.run("verify", "--json")
    #expect(try outcome.status == 5 && outcome.json()["ok"] as? Bool == false)
    #expect(try runner.scratch.contents(of: "store") == before)
    return try #require(outcome.json()["problems"] as? [[String: Any]]).map { $0["kind"] as? String }
  }

  @Test(arguments: [
    ("rm store/catalog/head", "catalog"), ("rm store/store.json", "catalog"), ("cp -a old/. store", "anchor"),
  ])
  func verifyReportsWhyItDoesNotOpen(damage: String, kind: String) throws {
    try runner.script(damage).requireSuccess()
    #expect(try kindsOfProblems() == [kind])
  }

  @Test func verifyReadsAStoreWhoseRecoveryFindsDamage() throws {
    try runner.script(
      "strace -o /dev/null -e inject=renameat:signal=KILL secstore put new <<< 3; rm store/catalog/*.page"
    ).requireSuccess()
    #expect(try kindsOfProblems() == ["catalog"])
    #expect(try runner.run("verify", "--json").json()["checked"] as? Int == 1)
  }

  @Test func acceptingARollbackMovesAsideAllThatIsNewer() throws {
    try runner.script("cp -a old/. store; secstore repair --accept-rollback --yes").requireSuccess()
    let strays = try #require(runner.succeed("verify", "--json").json()["strays"] as? [String])
    #expect(strays.contains { $0.contains(".page") } && strays.allSatisfy { $0.hasSuffix(".dropped") })
  }
}
