"""The words that a sheet may use, in English, Portuguese and Chinese."""

import re
import unicodedata
from functools import lru_cache

from azulejo.collection.row import COLUMNS, ROLES
from azulejo.geometry.laying import LAYINGS
from azulejo.geometry.square import CLASSES, GROUPS


@lru_cache(2**12)
def plain(text: str) -> str:
    """Text without case, accents, spaces or punctuation between words."""
    return re.sub(r"[\s_\-:\u0300-\u036f\u200b\ufeff]", "", unicodedata.normalize("NFKD", text).casefold())


def _lexicon(words: tuple[str, ...], **others: str) -> dict[str, str]:
    return {plain(form): word for word in words for form in (word, *others.get(word, "").split())}


COLUMN_NAMES = _lexicon(
    COLUMNS,
    id="identificador 编号 編號",
    image="photo file_name imagem foto fotografia ficheiro arquivo 图片 圖片 图像 圖像 照片",
    corners="cantos 角点 角點",
    symmetry="simetria 对称 對稱",
    laying="assentamento 铺法 鋪法",
    motif="motivo 纹样 紋樣",
    domain="domínio 领域 領域",
    design="desenho padrão 图案 圖案",
    role="papel função 角色 用途",
    caption="legenda 说明 說明",
    mask="máscara 遮罩",
    credit="credits crédito créditos 署名",
    license="licence licença 许可 許可",
    source="fonte 来源 來源",
)
# Other names under which people keep a column's content. They fill it where it is empty, and stay in the sheet.
STAND_INS = {
    "role": "split subset set partition",
    "credit": "author artist creator photographer attribution copyright autor 作者",
    "source": "page_url source_url url link page",
    "license": "license_name rights",
}
# In an export or an imagefolder, where no column is the user's own.
CAPTION_NAMES = "text prompt description caption_text".split()
VALUES = {
    "role": _lexicon(
        ROLES,
        train="training treino 训练 訓練",
        validation="val valid validação 验证 驗證",
        reference="referência 参考 參考",
        dropped="descartado 弃用 棄用",
        test="testing holdout heldout eval evaluation teste 测试 測試",
        review="rever 待审 待審",
    ),
    "symmetry": _lexicon((*CLASSES, *GROUPS), central="中心", diagonal="对角 對角", none="nenhuma 无 無"),
    "laying": _lexicon(
        LAYINGS, repeat="repetir 平移", rotate="rodar 旋转 旋轉", mirror="espelho 镜像 鏡像", none="nenhum 无 無"
    ),
}

YES, NO = ({*map(plain, words.split())} for words in ("yes y true 1 x sim 是", "no n false 0 não 否"))
_FILLER = r"(?:\d|is|for|role|set|data|split|images?|imgs?|photos?|fotos?|tiles?|conjuntode|集){0,12}"
# A folder or a label may say "spare" of the tiles themselves.
_ROLE_WORDS = [word for word, role in VALUES["role"].items() if role != "spare"]
_ROLE_AMID_FILLER = re.compile(f"{_FILLER}({'|'.join(_ROLE_WORDS)}){_FILLER}")


def role_named(text: str) -> str:
    """The role that a word stands for, or nothing."""
    return VALUES["role"].get(plain(text), "")


@lru_cache(2**12)
def role_in_name(name: str) -> str:
    """The role that a folder, flag or label is named for, as `test_set`, `is_test` and `val2017` are; or nothing."""
    found = _ROLE_AMID_FILLER.fullmatch(plain(name))
    return role_named(found[1]) if found else ""


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_\d]+", text)
