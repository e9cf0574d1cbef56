nlpcli corpora cat dialogue | tail -n 50 > book.txt
nlpcli bpe train book.txt --merges 20 -o tokenizer.json
