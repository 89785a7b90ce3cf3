"""What a citation is to its finding."""

from kb.phrase import Phrase

ADDED = Phrase("added", "新增")
CHANGED = Phrase("changed", "修改")
REMOVED = Phrase("removed", "删除")
WAS = Phrase("was", "原为")
CALLER = Phrase("caller", "调用方")
USED = Phrase("used", "使用处")
DEFINED = Phrase("defined", "定义")
COMMIT = Phrase("commit", "提交")
DESIGN = Phrase("design", "文档")
TEST = Phrase("test", "测试")
DERIVED = Phrase("derived", "派生")
DECLARED = Phrase("declared", "声明")
EVIDENCE = Phrase("evidence", "证据")
