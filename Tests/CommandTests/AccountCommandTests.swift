import Foundation
import TestSupport
import Testing

@Suite struct AccountCommandTests {
  let runner: CommandRunner

  init() throws { runner = try CommandRunner.withStore() }

  /// The hash is Openwall's test vector for the password `U*U`.
  @Test(arguments: ["2a", "2b", "2y"]) func anImportedAccountKeepsItsPasswordAndGetsItsGrants(variant: String)
    throws
  {
    let row = "li@example.org,Li,$\(variant)$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyoeW"
    try runner.write("good.csv", "email,name,password_hash\n\(row)\n")
    try runner.write("bad.csv", "email,name,password_hash\n\(row)\nbo@example.org,Bo,plain\n")
    #expect(
      try runner.run("user", "import", "bad.csv").status != 0
        && runner.succeed("user", "ls", "--json").text == "")
    try runner.succeed("user", "import", "good.csv")
    try runner.succeed("user", "update", "li@example.org", "--email", "lin@example.org")
    try runner.succeed("login", "lin@example.org", "--password-file", "-", input: "U*U")
    let age = try AgeTool()
    try runner.succeed("put", "rota/1", input: "1")
    try runner.succeed("user", "grant", "lin@example.org", "rota/", "--access", "read")
    #expect(try runner.run("put", "rota/2", "--user", "lin@example.org", input: "2").status == 6)
    try runner.succeed("backup", "b.age", "--recipient", age.recipient)
    let backup = try String(decoding: age.decrypt(Data(contentsOf: runner.scratch["b.age"])), as: UTF8.self)
    #expect(backup.contains("$2b$12$") && !backup.contains("$05$"))

    try runner.script(#"rm -r store keys && secstore restore b.age --identity "$1""#, age.identityFile.path)
      .requireSuccess()
    try runner.succeed("login", "lin@example.org", "--password-file", "-", input: "U*U")
    #expect(
      try runner.succeed("get", "rota/1", "--me").text == "1"
        && runner.run("put", "rota/1", "--me", input: "2").status == 8)
  }

  @Test func aRecoveryCodeOpensTheKeyFileHoweverItIsTyped() throws {
    try runner.write("code", runner.succeed("key", "add", "recovery", "--label", "In the safe").text)
    #expect(try runner.succeed("key", "ls").text.contains("In the safe"))
    try runner.succeed("key", "rm", "file", "--yes", "--passphrase-file", "code")
    #expect(
      try runner.script("tr 'A-Z01-' 'a-zol ' < code | secstore verify --passphrase-file -").status == 0)
    #expect(try runner.script("tr 'A-Z' 'B-ZA' < code | secstore verify --passphrase-file -").status == 4)
  }
}
