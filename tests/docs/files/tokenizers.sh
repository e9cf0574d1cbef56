nlpcli corpora cat python-docs > book.txt
printf 'I like this movie so much.\nI like this movie so much.\n' > train.txt
