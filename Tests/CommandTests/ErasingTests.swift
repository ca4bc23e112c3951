import Foundation
import SecureStorage
import TestSupport
import Testing

struct ErasingTests {
  private static let email = "ada@example.org"

  private func storeWithUser() throws -> CommandRunner {
    let secstore = try CommandRunner.withStore()
    let password = try secstore.write("password", "Analytical-Engine-1843")
    try secstore.succeed("user", "add", Self.email, "--name", "Ada", "--password-file", password)
    return secstore
  }

  @Test(arguments: [["erase", "k", "--user", email], ["user", "erase", email]])
  func anErasureThatAReaderHoldsUpSaysSoAndCanBeRepeated(erasure: [String]) throws {
    let secstore = try storeWithUser()
    try secstore.succeed("put", "k", "--user", Self.email, input: "1")
    let name =
      try secstore.succeed("ls", "--json", "--user", Self.email).jsonLines().first?["file"] as? String
    let file = secstore.store.appending(path: try #require(name)).path
    let app = try SecureStore.open(at: secstore.store, keyFile: secstore.keyFile)

    let first = try app.snapshot { _ in try secstore.run(erasure + ["--yes", "--wait", "0"]) }
    #expect(first.status == 7 && first.errors.contains("The erasure is committed"), "\(first)")
    #expect(FileManager.default.fileExists(atPath: file))
    try secstore.run(erasure + ["--yes"]).requireSuccess()
    #expect(!FileManager.default.fileExists(atPath: file))
    #expect(try secstore.run(erasure + ["--yes"]).status == 3)
    try app.close()
  }

  @Test func aWriteThatWaitedForItsInputDoesNotBringAnErasedUserBack() throws {
    let secstore = try storeWithUser()
    let put = try secstore.start("put", "k", "--user", Self.email)
    try put.send("[1")
    try put.waitUntilInputIsRead()
    try secstore.succeed("user", "erase", Self.email, "--yes")
    try put.send("]")
    put.closeInput()
    #expect(try put.wait().status == 3)
    #expect(try secstore.succeed("status", "--json").json()["records"] as? Int == 0)
  }
}
