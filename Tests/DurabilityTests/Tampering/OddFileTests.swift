import Foundation
import TestSupport
import Testing

/// The real binary, on a store in which one file is not what it should be.
struct OddFileTests {
  @Test(arguments: ["record", "catalog/*.page", "catalog/head", "catalog/journal", "store.json"])
  func itIsAnIntegrityErrorAndNoHang(pattern: String) throws {
    let runner = try Change.runner()
    let record = try runner.use { try $0.inspect(key: "a").file }
    try runner.script("mkdir sound && cp -a store keys sound").requireSuccess()
    let replacements = [
      "true", ": > $file", "head -c 11 sound/$file > $file", "ln -s $PWD/sound/$file $file",
      "ln -s /dev/zero $file",
      "mkfifo $file", "mkdir $file", "truncate -s 1T $file",
    ]
    for replacement in replacements {
      try runner.script(
        "rm -r store keys && cp -a sound/* . && file=$(echo store/$1) && rm $file && \(replacement)",
        pattern == "record" ? record : pattern
      ).requireSuccess()
      // The limit makes an attempt to read the huge file fail at once.
      let outcome = try runner.script("ulimit -v 4000000; secstore get a")
      // A closed journal holds no data, so even blank it leaves the right answer.
      let isHarmless =
        pattern == "catalog/journal" && replacement.hasPrefix("truncate") && outcome.text == "1"
      #expect(isHarmless || (outcome.status == 5 && outcome.text == ""), "\(replacement): \(outcome)")
      if pattern == "record" { #expect(try runner.succeed("get", "b").text == "2") }
    }
  }

  @Test func anAlteredStoreIDIsDamageAndNotAWrongKey() throws {
    let runner = try Change.runner()
    try runner.write("store/store.json", #"{"format":1,"id":"\#(UUID().uuidString.lowercased())"}"#)
    #expect(try runner.run("get", "a").status == 5)
  }
}
