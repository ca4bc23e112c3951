import Foundation
import TestSupport
import Testing

struct NightlyUpdateTests {
  private let update = ["import", "--key", "p/{id}", "--update", "--delete-missing", "p/"]

  @Test func onlyWhatDiffersIsSynced() throws {
    let sharing = try SyncCommandTests()
    let (office, laptop) = try sharing.pair(on: sharing.folder, flags: ["--prefix", "p/"])
    func pending(after table: String, _ flags: String...) throws -> Int? {
      try office.run(update + flags, input: Data(table.utf8)).requireSuccess()
      return try office.succeed("sync", "status", "--json").json()["pending"] as? Int
    }
    let (monday, tuesday) = ("id,phone\n1,a\n2,b\n3,c\n", "id,phone\n1,a\n2,new\n4,d\n")
    #expect(try pending(after: monday) == 3)
    try sharing.sync(office, laptop)
    #expect(try pending(after: monday) == 0)
    #expect(try pending(after: tuesday, "--dry-run") == 0)

    // The update leaves this record alone, so the edit meets no conflict.
    try laptop.succeed("put", "p/1", input: #"{"phone":"edited"}"#)
    #expect(try pending(after: tuesday) == 3)
    try sharing.sync(office, laptop, office)
    for runner in [office, laptop] {
      let found = try runner.succeed("find", "--fields", "phone", "--format", "csv").text
      #expect(found == "key,phone\r\np/1,edited\r\np/2,new\r\np/4,d\r\n")
      #expect(try runner.succeed("sync", "conflicts").text == "")
    }
  }

  @Test(arguments: [#"{"error":"rate limit"}"#, #"{"data":null}"#])
  func aFailedPageDeletesNothing(page: String) throws {
    let runner = try CommandRunner.withStore()
    func run(secondPage: String) throws -> (status: Int, errors: String) {
      let pages = #"{"data":[{"id":1}]}"# + "\n" + secondPage
      let outcome = try runner.run(update + ["--each", "data"], input: Data(pages.utf8))
      return (Int(outcome.status), outcome.errors)
    }
    #expect(try run(secondPage: #"{"data":[{"id":2}]}"#).status == 0)
    let refused = try run(secondPage: page)
    #expect(refused.status == 2 && refused.errors.contains("line 2 of standard input has nothing at data"))
    #expect(try runner.succeed("ls").lines == ["p/1", "p/2"])
    #expect(try run(secondPage: #"{"data":[]}"#).status == 0)
    #expect(try runner.succeed("ls").lines == ["p/1"])
  }
}
